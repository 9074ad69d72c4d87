#include <keyrail/tensor.hpp>

#include <keyrail/operator.hpp>

namespace keyrail {
namespace {

Tensor allocate(const kr_tensor_desc& desc) {
  kr_tensor* raw = nullptr;
  check(api().tensor_empty(&desc, &raw));
  return Tensor::adopt(raw);
}

Tensor view(const kr_tensor_desc& desc, kr_storage* storage, uint64_t byte_offset) {
  kr_tensor* raw = nullptr;
  check(api().tensor_view(&desc, storage, byte_offset, &raw));
  return Tensor::adopt(raw);
}

const Operator& to_copy() {
  static const Operator op("aten::_to_copy");
  return op;
}

// An override sees a method even when that has nothing to change.
bool is_overridden(const Tensor& tensor) { return (tensor.raw()->keys & KR_KEY_OVERRIDE) != 0; }

const Operator& to_options() {
  static const Operator op("aten::to.dtype_layout");
  return op;
}

}  // namespace

Tensor Tensor::empty(IntList sizes, DType dtype, Device device) {
  return allocate(detail::describe(sizes, nullptr, dtype, device.raw()));
}

Tensor Tensor::empty(IntList sizes, IntList strides, DType dtype, Device device) {
  return allocate(
      detail::describe(sizes, detail::matching_strides(sizes, strides), dtype, device.raw()));
}

Tensor Tensor::over(const Storage& storage, DType dtype, IntList sizes, IntList strides,
                    int64_t offset) {
  return view_of(storage.raw(), dtype, sizes, strides, offset);
}

Tensor Tensor::over(const Storage& storage, DType dtype, IntList sizes) {
  return view(detail::describe(sizes, nullptr, dtype, {}), storage.raw(), 0);
}

Tensor Tensor::in_layout(const Storage& storage, DType dtype, IntList sizes, uint32_t layout) {
  kr_tensor_desc desc = detail::describe(sizes, nullptr, dtype, {});
  desc.layout = layout;
  return view(desc, storage.raw(), 0);
}

Tensor Tensor::view_of(kr_storage* storage, DType dtype, IntList sizes, IntList strides,
                       int64_t offset) {
  uint64_t byte_offset = 0;
  if (__builtin_mul_overflow(offset, size_of(dtype), &byte_offset)) [[unlikely]] {
    fail(ErrorKind::value, "the storage offset ", offset, " is out of range");
  }
  return view(detail::describe(sizes, detail::matching_strides(sizes, strides), dtype, {}), storage,
              byte_offset);
}

Tensor Tensor::copy_of(std::span<const std::byte> bytes, DType dtype, IntList sizes) {
  Tensor tensor = empty(sizes, dtype);
  if (tensor.nbytes() != bytes.size()) {
    fail(ErrorKind::value, "the sizes ", sizes, " need ", tensor.numel(), " elements, got ",
         bytes.size() / size_of(dtype));
  }
  if (!bytes.empty()) {
    std::memcpy(tensor.bytes(), bytes.data(), bytes.size());
  }
  return tensor;
}

std::vector<std::string> Tensor::names() const {
  std::vector<std::string> names(raw_->ndim);
  if (const kr_names* given = api().tensor_names(raw_)) {
    for (size_t d = 0; d < names.size(); ++d) {
      names[d] = given->names[d] != nullptr ? given->names[d] : "";
    }
  }
  return names;
}

void Tensor::set_names(const std::vector<std::string>& names) const {
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const std::string& name : names) {
    pointers.push_back(name.empty() ? nullptr : name.c_str());
  }
  check(api().tensor_set_names(raw_, pointers.data(), pointers.size()));
}

void Tensor::note_write() const {
  if (raw_->storage == nullptr) {
    fail(ErrorKind::type, "a wrapper has no elements of its own");
  }
  storage().note_write();
}

Tensor Tensor::to(DType dtype) const {
  if (is_overridden(*this)) {
    return to_options().call(*this, dtype);
  }
  return dtype == this->dtype() ? *this : to_copy().call(*this, dtype);
}

Tensor Tensor::to(Device device) const {
  if (is_overridden(*this)) {
    return to_options().call(*this, std::nullopt, std::nullopt, device);
  }
  return device == this->device() ? *this
                                  : to_copy().call(*this, std::nullopt, std::nullopt, device);
}

Tensor Tensor::contiguous() const {
  if (is_contiguous() && !is_overridden(*this)) {
    return *this;
  }
  static const Operator op("aten::contiguous");
  return op.call(*this);
}

Scalar Tensor::item() const {
  static const Operator op("aten::item");
  return op.call<Scalar>(*this);
}

void append(std::string& out, const Tensor& tensor) {
  if (!tensor) {
    out += "None";
    return;
  }
  out += text(tensor.dtype(), tensor.sizes());
  if (!tensor.device().is_host()) {
    out += text("@", tensor.device());
  }
}

}  // namespace keyrail
