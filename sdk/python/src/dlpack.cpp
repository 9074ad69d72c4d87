// DLPack capsules for host memory. nanobind's ndarray is not used for this, as it does not say
// whether what it imported may be written.
#include <nanobind/ndarray.h>

#include <algorithm>

#include "bindings.hpp"
#include "tensor_object.hpp"

namespace keyrail::python {
namespace {

namespace dl = nb::dlpack;

constexpr int32_t host_device_type = 1;
constexpr uint64_t read_only_flag = 1;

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

// ---- Export ----

template <class Managed>
nb::object export_as(const Tensor& tensor, bool read_only) {
  // The view is private, so its sizes stay as they are when the user's tensor is resized.
  struct Export {
    Managed managed;
    Tensor view;
  };
  auto made = std::make_unique<Export>();
  made->view = tensor.restrided(tensor.sizes(), tensor.strides(), tensor.storage_offset());
  Managed& managed = made->managed;
  managed.context = made.get();
  managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->context); };
  managed.tensor = {.data = tensor.numel() > 0 ? tensor.bytes() : nullptr,
                    .device = {host_device_type, 0},
                    .ndim = static_cast<int32_t>(tensor.dim()),
                    .dtype = describe(tensor.dtype()),
                    .shape = const_cast<int64_t*>(made->view.sizes().data()),
                    .strides = const_cast<int64_t*>(made->view.strides().data())};
  if constexpr (std::same_as<Managed, Versioned>) {
    managed.flags = read_only ? read_only_flag : 0;
  } else if (read_only) {
    refuse("the tensor is read-only, which DLPack before 1.0 cannot say; clone it first");
  }
  nb::object capsule = owned(PyCapsule_New(&managed, Managed::name, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Managed::name) != 0) {
      auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::name));
      unused->deleter(unused);
    }
  }));
  static_cast<void>(made.release());  // NOLINT(bugprone-unused-return-value): the capsule has it
  return capsule;
}

nb::object to_capsule(nb::handle object, bool versioned) {
  const Tensor& tensor = tensor_from(object);
  const kr_storage* storage = tensor.raw()->storage;
  if (!tensor.device().is_host() || storage == nullptr ||
      tensor.raw()->layout != KR_LAYOUT_STRIDED) {
    refuse(text("only a strided tensor on the host can be shared, not ", tensor,
                "; call .cpu() first"));
  }
  const bool read_only = (storage->flags & KR_STORAGE_READ_ONLY) != 0;
  return versioned ? export_as<Versioned>(tensor, read_only) : export_as<Legacy>(tensor, read_only);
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

template <class Managed>
Tensor import_from(PyObject* capsule) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::name));
  uint32_t flags = 0;
  if constexpr (std::same_as<Managed, Versioned>) {
    if (managed->major != 1) {
      refuse(text("DLPack ", managed->major, " is too new: this package reads version 1"));
    }
    flags = (managed->flags & read_only_flag) != 0 ? KR_STORAGE_READ_ONLY : 0;
  }
  const dl::dltensor& source = managed->tensor;
  if (source.device.device_type != host_device_type) {
    refuse(text("only host memory can be shared, and this is on DLPack's device type ",
                source.device.device_type));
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

  PyCapsule_SetName(capsule, Managed::used_name);
  const std::shared_ptr<Managed> owner(managed, [](Managed* self) {
    if (self->deleter != nullptr) {
      self->deleter(self);
    }
  });
  return Tensor::over(Storage::wrap(Device(), start, nbytes, flags, owner), dtype, sizes, strides);
}

nb::object from_capsule(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Versioned::name) != 0) {
    return tensor_object(import_from<Versioned>(capsule.ptr()));
  }
  if (PyCapsule_IsValid(capsule.ptr(), Legacy::name) != 0) {
    return tensor_object(import_from<Legacy>(capsule.ptr()));
  }
  fail(ErrorKind::type, "expected an array with __dlpack__ or an unused DLPack capsule, got ",
       Py_TYPE(capsule.ptr())->tp_name);
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  module.def("to_capsule", to_capsule);
  module.def("from_capsule", from_capsule);
}

}  // namespace keyrail::python
