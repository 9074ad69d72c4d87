// DLPack capsules. nanobind's ndarray is not used for this, as it does not say whether what it
// imported may be written.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <algorithm>

#include "bindings.hpp"
#include "sharing.hpp"
#include "tensor_object.hpp"

namespace keyrail::python {
namespace {

namespace dl = nb::dlpack;

constexpr uint64_t read_only_flag = 1;
constexpr uint64_t copied_flag = 2;

struct Legacy {
  static constexpr const char* name = "dltensor";
  static constexpr const char* used_name = "used_dltensor";

  dl::dltensor tensor;
  void* context = nullptr;
  void (*deleter)(Legacy*) = nullptr;
};

struct Versioned {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr const char* used_name = "used_dltensor_versioned";

  uint32_t major = 1;
  uint32_t minor = 0;
  void* context = nullptr;
  void (*deleter)(Versioned*) = nullptr;
  uint64_t flags = 0;
  dl::dltensor tensor;
};

[[noreturn]] void refuse(const std::string& message) { throw nb::buffer_error(message.c_str()); }

dl::dtype describe(DType dtype) {
  dl::dtype_code code = dl::dtype_code::Int;
  if (dtype == DType::boolean) {
    code = dl::dtype_code::Bool;
  } else if (dtype == DType::uint8) {
    code = dl::dtype_code::UInt;
  } else if (dtype == DType::bfloat16) {
    code = dl::dtype_code::Bfloat;
  } else if (is_floating(dtype)) {
    code = dl::dtype_code::Float;
  } else if (is_complex(dtype)) {
    code = dl::dtype_code::Complex;
  }
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(size_of(dtype) * 8), 1};
}

DType dtype_described(dl::dtype described) {
  for (size_t number = 0; number < classes.dtypes.size(); ++number) {
    if (classes.dtypes[number] != nullptr && describe(static_cast<DType>(number)) == described) {
      return static_cast<DType>(number);
    }
  }
  fail(ErrorKind::type, "there is no dtype for DLPack's type code ", int{described.code}, " with ",
       int{described.bits}, " bits; convert the array first");
}

std::optional<Device> optional_device(nb::handle name) {
  return name.is_none() ? std::nullopt : std::optional(device_from(name));
}

// ---- Export ----

SharingDevice sharing_device_of(const Tensor& tensor) {
  const std::optional<SharingDevice> device = SharingDevice::of(tensor.device());
  if (!device) {
    refuse(text("a tensor on ", tensor.device(), " cannot be shared; call .cpu() first"));
  }
  return *device;
}

nb::tuple dlpack_device(nb::handle tensor) {
  const SharingDevice device = sharing_device_of(tensor_from(tensor));
  return nb::make_tuple(device.type(), device.id());
}

// PyTorch writes to memory that is marked read-only, so a weight that a consumer had counts as
// written when it comes back.
void note_return(const Tensor& tensor) {
  kr_storage* storage = tensor.raw()->storage;
  if (tensor.is_constant() && (storage->flags & KR_STORAGE_READ_ONLY) == 0) {
    api().storage_note_write(storage);
  }
}

template <class Managed>
nb::object export_as(const Tensor& tensor, const SharingDevice& device, uint64_t flags) {
  // The view is private, so its sizes stay as they are when the user's tensor is resized.
  struct Export {
    Managed managed;
    Tensor view;
    SharingDevice device;
    bool was_taken = true;
  };
  auto made = std::make_unique<Export>(Export{
      {}, tensor.restrided(tensor.sizes(), tensor.strides(), tensor.storage_offset()), device});
  Managed& managed = made->managed;
  managed.context = made.get();
  managed.deleter = [](Managed* self) {
    auto* const ended = static_cast<Export*>(self->context);
    if (ended->was_taken) {
      note_return(ended->view);
    }
    const uint64_t nbytes = ended->view.raw()->storage->nbytes;
    SharingDevice(ended->device)
        .release_when_idle(
            nbytes, [](void* owner) { delete static_cast<Export*>(owner); }, ended);
  };
  managed.tensor = {.data = tensor.numel() > 0 ? tensor.bytes() : nullptr,
                    .device = {device.type(), device.id()},
                    .ndim = static_cast<int32_t>(tensor.dim()),
                    .dtype = describe(tensor.dtype()),
                    .shape = const_cast<int64_t*>(made->view.sizes().data()),
                    .strides = const_cast<int64_t*>(made->view.strides().data())};
  if constexpr (std::same_as<Managed, Versioned>) {
    managed.flags = flags;
  } else if ((flags & read_only_flag) != 0) {
    refuse("the tensor is read-only, which DLPack before 1.0 cannot say; clone it first");
  }
  nb::object capsule = owned(PyCapsule_New(&managed, Managed::name, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Managed::name) != 0) {
      auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::name));
      static_cast<Export*>(unused->context)->was_taken = false;
      unused->deleter(unused);
    }
  }));
  static_cast<void>(made.release());  // NOLINT(bugprone-unused-return-value): the capsule has it
  return capsule;
}

nb::object to_capsule(nb::handle object, bool versioned, bool is_copy,
                      std::optional<int64_t> stream) {
  const Tensor& tensor = tensor_from(object);
  const kr_storage* storage = tensor.raw()->storage;
  const SharingDevice device = sharing_device_of(tensor);
  if (storage == nullptr || tensor.layout() != KR_LAYOUT_STRIDED) {
    refuse(text("only a strided tensor with memory of its own can be shared, not ", tensor));
  }
  device.order(device.own_stream(), stream);
  // A consumer's writes to a weight would go unseen by the forms that were folded or packed.
  const bool read_only =
      (storage->flags & KR_STORAGE_READ_ONLY) != 0 || (versioned && tensor.is_constant());
  const uint64_t flags = (read_only ? read_only_flag : 0) | (is_copy ? copied_flag : 0);
  return versioned ? export_as<Versioned>(tensor, device, flags)
                   : export_as<Legacy>(tensor, device, flags);
}

// ---- Import ----

Dims strides_of(const dl::dltensor& source, IntList sizes) {
  Dims strides = Dims::filled(sizes.length(), 1);
  const bool is_empty = product(sizes) == 0;
  for (size_t d = sizes.size(); d-- > 0;) {
    if (source.strides != nullptr) {
      strides[d] = source.strides[d] < 0 && (sizes[d] == 1 || is_empty) ? 1 : source.strides[d];
    } else if (d + 1 < sizes.size()) {
      strides[d] = product({strides[d + 1], std::max<int64_t>(sizes[d + 1], 1)});
    }
    if (strides[d] < 0) {
      fail(ErrorKind::value, "the array has a negative stride, ", strides[d], " in dimension ", d,
           ", which a tensor cannot have; copy it first");
    }
  }
  return strides;
}

// The stream that a producer is to hold back. None for the host, and for an unknown device.
std::optional<int64_t> consumer_stream(int32_t type, int32_t id, nb::handle preferred) {
  const auto device = SharingDevice::find(type, id, optional_device(preferred));
  return device ? device->own_stream() : std::nullopt;
}

template <class Managed>
void give_back(void* owner) {
  if (auto* const managed = static_cast<Managed*>(owner); managed->deleter != nullptr) {
    managed->deleter(managed);
  }
}

template <class Managed>
Tensor import_from(PyObject* capsule, std::optional<Device> preferred, bool is_ordered) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::name));
  uint32_t flags = 0;
  if constexpr (std::same_as<Managed, Versioned>) {
    if (managed->major != 1) {
      refuse(text("DLPack ", managed->major, " is too new: this package reads version 1"));
    }
    flags = (managed->flags & read_only_flag) != 0 ? KR_STORAGE_READ_ONLY : 0;
  }
  const dl::dltensor& source = managed->tensor;
  const auto [type, id] = source.device;
  const std::optional<SharingDevice> device = SharingDevice::find(type, id, preferred);
  if (!device) {
    refuse(
        text("the array is on DLPack's device (", type, ", ", id,
             "), which no plugin shares; `keyrail devices` says which are unavailable, and why"));
  }
  const DType dtype = dtype_described(source.dtype);
  const Dims sizes = IntList(source.shape, static_cast<size_t>(source.ndim));
  const Dims strides = strides_of(source, sizes);
  const size_t element_size = size_of(dtype);

  std::byte* const start = static_cast<std::byte*>(source.data) + source.byte_offset;
  uint64_t nbytes = 0;
  if (product(sizes) != 0) {
    nbytes = element_size;
    for (size_t d = 0; d < sizes.size(); ++d) {
      nbytes += product({sizes[d] - 1, strides[d], static_cast<int64_t>(element_size)});
    }
    if (reinterpret_cast<uintptr_t>(start) % size_of(real_dtype(dtype)) != 0) {
      fail(ErrorKind::value, "the array is not aligned for ", dtype, "; copy it first");
    }
  }

  if (!is_ordered) {
    device->order(std::nullopt, device->own_stream());
  }
  PyCapsule_SetName(capsule, Managed::used_name);
  const std::shared_ptr<Managed> owner(managed, [device, nbytes](Managed* self) {
    device->release_when_idle(nbytes, give_back<Managed>, self);
  });
  return Tensor::over(Storage::wrap(device->device(), start, nbytes, flags, owner), dtype, sizes,
                      strides);
}

// Unless its producer has ordered our stream, the memory is ready on the default one.
nb::object from_capsule(nb::handle capsule, nb::handle device, bool is_ordered) {
  const std::optional<Device> preferred = optional_device(device);
  if (PyCapsule_IsValid(capsule.ptr(), Versioned::name) != 0) {
    return tensor_object(import_from<Versioned>(capsule.ptr(), preferred, is_ordered));
  }
  if (PyCapsule_IsValid(capsule.ptr(), Legacy::name) != 0) {
    return tensor_object(import_from<Legacy>(capsule.ptr(), preferred, is_ordered));
  }
  fail(ErrorKind::type, "expected an array with __dlpack__ or an unused DLPack capsule, got ",
       Py_TYPE(capsule.ptr())->tp_name);
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("dlpack_device", dlpack_device);
  module.def("to_capsule", to_capsule, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("consumer_stream", consumer_stream, nb::arg(), nb::arg(), nb::arg().none());
  module.def("from_capsule", from_capsule, nb::arg().none(), nb::arg() = nb::none(),
             nb::arg() = false);
}

}  // namespace keyrail::python
