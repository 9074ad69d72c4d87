#pragma once

#include <keyrail/dims.hpp>
#include <keyrail/scalar.hpp>
#include <keyrail/storage.hpp>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace keyrail {

/// Numbered as in PyTorch.
enum class MemoryFormat : int64_t { contiguous, preserve, channels_last, channels_last_3d };

/// A counted reference to a tensor. A default one is empty, and stands for None where a schema says
/// `Tensor?`. Constness is that of the reference: a `const Tensor&` can be written through.
class Tensor {
 public:
  Tensor() = default;
  Tensor(const Tensor& other) : raw_(other.raw_) {
    if (raw_ != nullptr) {
      kr_add_reference(&raw_->references);
    }
  }
  Tensor(Tensor&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Tensor() {
    if (raw_ != nullptr) {
      api().tensor_release(raw_);
    }
  }

  // ---- Making one, with no operator involved ----

  /// Its elements are not initialised.
  static Tensor empty(IntList sizes, DType dtype, Device device = {});
  static Tensor empty(IntList sizes, IntList strides, DType dtype, Device device = {});
  /// A view of `storage`. The offset is in elements. Fails unless it lies within the storage.
  static Tensor over(const Storage& storage, DType dtype, IntList sizes, IntList strides,
                     int64_t offset = 0);
  /// A contiguous view of `storage`, from its start.
  static Tensor over(const Storage& storage, DType dtype, IntList sizes);

  /// A view of `storage` in one of its backend's own layouts.
  static Tensor in_layout(const Storage& storage, DType dtype, IntList sizes, uint32_t layout);

  /// A copy of `elements` on the host: `Tensor::of<float>({1, 2, 3, 4}, {2, 2})`.
  template <class T>
  static Tensor of(List<T> elements, IntList sizes) {
    return copy_of(std::as_bytes(std::span<const T>(elements)), dtype_of<T>, sizes);
  }
  template <class T>
  static Tensor of(List<T> elements) {
    return of<T>(elements, {elements.length()});
  }

  /// Another view of this tensor's storage. The offset is in elements, from the storage's start.
  Tensor restrided(IntList sizes, IntList strides, int64_t offset) const {
    return view_of(raw_->storage, dtype(), sizes, strides, offset);
  }

  // ---- To and from the C ABI ----

  /// Takes over a reference.
  static Tensor adopt(kr_tensor* raw) {
    Tensor tensor;
    tensor.raw_ = raw;
    return tensor;
  }
  /// Reads a pointer as a Tensor, with no reference taken. Valid as long as that pointer variable.
  static const Tensor& borrow(kr_tensor* const& raw) {
    return *reinterpret_cast<const Tensor*>(&raw);
  }
  kr_tensor* raw() const { return raw_; }
  /// Gives up the reference.
  kr_tensor* release() { return std::exchange(raw_, nullptr); }

  // ---- Reading it ----

  /// Whether it refers to a tensor. Not for a temporary, or `if (a == b)` would always be true.
  explicit operator bool() const& { return raw_ != nullptr; }
  explicit operator bool() const&& = delete;
  /// Whether both refer to one tensor.
  bool is(const Tensor& other) const { return raw_ == other.raw_; }

  DType dtype() const { return static_cast<DType>(raw_->dtype); }
  Device device() const { return raw_->device; }
  int64_t dim() const { return raw_->ndim; }
  int64_t numel() const { return raw_->numel; }
  /// Both are borrowed from the tensor, until something changes its shape.
  IntList sizes() const { return std::span(raw_->sizes, raw_->ndim); }
  IntList strides() const { return std::span(raw_->strides, raw_->ndim); }
  /// Negative dimensions count from the end. A 0-d tensor answers as one of sizes [1] would.
  int64_t size(int64_t d) const { return along(raw_->sizes, d); }
  int64_t stride(int64_t d) const { return along(raw_->strides, d); }
  bool is_contiguous() const { return (raw_->flags & KR_TENSOR_CONTIGUOUS) != 0; }
  /// KR_LAYOUT_STRIDED, or a number that only its backend understands.
  uint32_t layout() const { return raw_->layout; }
  size_t element_size() const { return size_of(dtype()); }
  /// Of the elements, not of the storage.
  size_t nbytes() const { return static_cast<size_t>(numel()) * element_size(); }
  /// Empty for a wrapper.
  Storage storage() const { return Storage::share(raw_->storage); }
  /// In elements.
  int64_t storage_offset() const {
    return static_cast<int64_t>(raw_->byte_offset >> std::countr_zero(element_size()));
  }
  uint64_t byte_offset() const { return raw_->byte_offset; }
  /// Whether it is a view of a model's weight.
  bool is_constant() const {
    return raw_->storage != nullptr && (raw_->storage->flags & KR_STORAGE_CONSTANT) != 0;
  }

  /// The first element's address, on a device whose handles are addresses. Valid while the
  /// tensor has this storage. Work that is queued on the device is not waited for.
  std::byte* bytes() const {
    return static_cast<std::byte*>(raw_->storage->handle) + raw_->byte_offset;
  }
  /// The same, checked against the dtype.
  template <class T>
  T* data() const {
    if (dtype() != dtype_of<T>) [[unlikely]] {
      fail(ErrorKind::type, "expected a tensor of ", dtype_of<T>, ", got ", dtype());
    }
    if (raw_->storage == nullptr) [[unlikely]] {
      fail(ErrorKind::type, "a wrapper has no elements of its own");
    }
    return reinterpret_cast<T*>(bytes());
  }

  bool has_names() const { return api().tensor_names(raw_) != nullptr; }
  /// One for each dimension; an empty one is the wildcard.
  std::vector<std::string> names() const;

  // ---- Changing it for every holder, with no operator involved ----

  void set_names(const std::vector<std::string>& names) const;
  /// Gives it the storage, shape, dtype and layout of `source`. No element is copied.
  void assign(const Tensor& source) const { check(api().tensor_assign(raw_, source.raw_)); }
  /// After a write through `data`: tells those who keep a packed copy. See Storage::note_write.
  void note_write() const;

  // ---- Operators that hosts need at every turn. The rest are in <keyrail/aten.hpp>. ----

  /// Each of these three returns the tensor itself if nothing has to change.
  Tensor to(DType dtype) const;
  Tensor to(Device device) const;
  Tensor contiguous() const;
  /// The only element.
  Scalar item() const;

  /// The elements in row-major order, converted and brought to the host.
  template <class T>
  std::vector<T> to_vector() const {
    const Tensor flat = to(Device()).to(dtype_of<T>).contiguous();
    return std::vector<T>(flat.data<T>(), flat.data<T>() + flat.numel());
  }

 private:
  static Tensor copy_of(std::span<const std::byte> bytes, DType dtype, IntList sizes);
  static Tensor view_of(kr_storage* storage, DType dtype, IntList sizes, IntList strides,
                        int64_t offset);

  int64_t along(const int64_t* values, int64_t d) const {
    const int64_t wrapped = wrap_dim(d, dim());
    return dim() == 0 ? 1 : values[wrapped];
  }

  kr_tensor* raw_ = nullptr;
};

static_assert(sizeof(Tensor) == sizeof(void*) && std::is_standard_layout_v<Tensor>,
              "Tensor::borrow and TensorList read the ABI's pointers in place");

using TensorList = List<Tensor>;

/// As "float32[2, 3]", followed by "@cuda" away from the host.
void append(std::string& out, const Tensor& tensor);

/// An argument of a pointwise operator: a borrowed tensor, a number or None.
class Operand {
 public:
  Operand() = default;
  Operand(const Tensor& tensor) : raw_{tensor ? KR_KIND_TENSOR : KR_KIND_NONE, 0, {}} {
    raw_.as.tensor = tensor.raw();
  }
  Operand(Scalar number) : raw_(number.raw()) {}
  template <class T>
  requires std::is_arithmetic_v<T> Operand(T number) : Operand(Scalar(number)) {}
  explicit Operand(const kr_value& raw) : raw_(raw) {}

  const kr_value& raw() const { return raw_; }
  bool is_none() const { return raw_.kind == KR_KIND_NONE; }
  bool is_tensor() const { return raw_.kind == KR_KIND_TENSOR; }
  /// Only if it is one. The reference lasts as long as this Operand.
  const Tensor& tensor() const { return Tensor::borrow(raw_.as.tensor); }
  /// Only if it is one.
  Scalar number() const { return Scalar(raw_); }

 private:
  kr_value raw_{};
};

namespace detail {

/// Describes a strided tensor. NULL strides are row-major.
inline kr_tensor_desc describe(IntList sizes, const int64_t* strides, DType dtype,
                               kr_device device) {
  return {.struct_size = sizeof(kr_tensor_desc),
          .dtype = static_cast<kr_dtype>(dtype),
          .device = device,
          .ndim = static_cast<uint32_t>(sizes.size()),
          .sizes = sizes.data(),
          .strides = strides,
          .layout = KR_LAYOUT_STRIDED,
          .type = 0};
}

inline const int64_t* matching_strides(IntList sizes, IntList strides) {
  if (sizes.size() != strides.size()) [[unlikely]] {
    fail(ErrorKind::value, "the sizes ", sizes, " and the strides ", strides, " differ in length");
  }
  return strides.data();
}

}  // namespace detail

}  // namespace keyrail
