#include "tensor/tensor.hpp"

#include <algorithm>

#include "tensor/names.hpp"
#include "tensor/storage.hpp"

namespace keyrail::core {
namespace {

// Bounds a tensor's count of elements, its strides and how far it reaches, even if it is empty. No
// memory holds as many, and sums and small multiples of them cannot overflow.
constexpr int64_t max_elements = int64_t{1} << 48;

[[noreturn, gnu::cold]] void refuse_shape(const kr_tensor_desc& desc) {
  const std::span sizes(desc.sizes, desc.ndim);
  const std::span strides(desc.strides, desc.strides != nullptr ? desc.ndim : 0);
  const auto negative = [](int64_t number) { return number < 0; };
  if (std::any_of(sizes.begin(), sizes.end(), negative)) {
    raise(KR_ERROR_VALUE, "a size is negative in ", sizes);
  }
  if (std::any_of(strides.begin(), strides.end(), negative)) {
    raise(KR_ERROR_VALUE, "a stride is negative in ", strides);
  }
  raise(KR_ERROR_VALUE, "a tensor of sizes ", sizes,
        strides.empty() ? "" : join(" and strides ", strides), " overflows the limit of ",
        max_elements, " elements");
}

void free_dims(const kr_tensor& tensor) noexcept {
  if (tensor.ndim > max_inline_dims) [[unlikely]] {
    delete[] tensor.sizes;
  }
}

// Frees what a tensor holds before it has a storage.
struct Abandon {
  void operator()(kr_tensor* tensor) const {
    free_dims(*tensor);
    free_block(block_of(tensor));
  }
};

// A checked tensor with no storage yet.
struct Outline {
  std::unique_ptr<kr_tensor, Abandon> tensor;
  /// From its first element to the end of its last.
  uint64_t nbytes;
};

// Checks what is seldom asked for, or wrong, and gives the tensor's keys.
[[gnu::noinline]] kr_key_set check_unusual(const kr_tensor_desc& desc) {
  if (kr_dtype_size(desc.dtype) == 0) {
    raise(KR_ERROR_TYPE, "there is no dtype numbered ", desc.dtype);
  }
  if (desc.ndim > KR_MAX_DIMS) {
    raise(KR_ERROR_VALUE, "a tensor has at most ", KR_MAX_DIMS, " dimensions, not ", desc.ndim);
  }
  if (desc.ndim > 0) {
    required(desc.sizes, "the list of sizes");
  }
  return (desc.layout != KR_LAYOUT_STRIDED ? KR_KEY_LAYOUT : 0) |
         (desc.type != 0 ? type_of(desc.type).keys : 0);
}

// Stores row-major strides, which count a size of 0 as 1, and gives the number of elements.
inline int64_t lay_out(const kr_tensor_desc& desc, int64_t* sizes, int64_t* strides) {
  int64_t stride = 1;
  bool is_empty = false;
  for (size_t d = desc.ndim; d-- > 0;) {
    const int64_t size = sizes[d] = desc.sizes[d];
    strides[d] = stride;
    if (size == 0) [[unlikely]] {
      is_empty = true;
    } else if (size < 0 || __builtin_mul_overflow(stride, size, &stride)) [[unlikely]] {
      refuse_shape(desc);
    }
  }
  if (stride > max_elements) [[unlikely]] {
    refuse_shape(desc);
  }
  return is_empty ? 0 : stride;
}

// Replaces the row-major strides with those given, and gives the bytes that the tensor spans.
uint64_t restride(const kr_tensor_desc& desc, kr_tensor& tensor, int64_t* strides) {
  int64_t span = 1;
  for (size_t d = 0; d < desc.ndim; ++d) {
    const int64_t steps = std::max<int64_t>(desc.sizes[d] - 1, 0);
    int64_t reach = 0;
    if (static_cast<uint64_t>(desc.strides[d]) > max_elements ||
        __builtin_mul_overflow(steps, desc.strides[d], &reach) ||
        __builtin_add_overflow(span, reach, &span)) [[unlikely]] {
      refuse_shape(desc);
    }
    if (steps > 0 && desc.strides[d] != strides[d] && tensor.numel > 0) {
      tensor.flags &= ~KR_TENSOR_CONTIGUOUS;
    }
    strides[d] = desc.strides[d];
  }
  if (span > max_elements) [[unlikely]] {
    refuse_shape(desc);
  }
  return tensor.numel > 0 ? span * kr_dtype_size(desc.dtype) : 0;
}

[[gnu::always_inline]] inline Outline outline(const kr_tensor_desc& desc, kr_device device) {
  const size_t element_size = kr_dtype_size(desc.dtype);
  const bool is_usual = element_size != 0 && desc.ndim <= max_inline_dims &&
                        desc.sizes != nullptr && (desc.layout | desc.type) == 0;
  const kr_key_set keys = is_usual ? 0 : check_unusual(desc);

  TensorObject& object = new_block()->tensor;
  object.block_has_storage = false;
  kr_tensor& tensor = object.face;
  tensor.struct_size = sizeof(kr_tensor);
  tensor.flags = KR_TENSOR_CONTIGUOUS;
  tensor.references = 1;
  tensor.keys = keys;
  tensor.dtype = desc.dtype;
  tensor.device = device;
  tensor.ndim = 0;
  tensor.layout = desc.layout;
  tensor.byte_offset = 0;
  tensor.names = nullptr;
  tensor.type = desc.type;
  tensor.reserved = 0;
  Outline made{{&tensor, {}}, 0};

  int64_t* sizes = object.inline_dims;
  if (!is_usual) [[unlikely]] {
    sizes = desc.ndim > max_inline_dims ? new int64_t[size_t{2} * desc.ndim] : sizes;
    tensor.flags = desc.layout == KR_LAYOUT_STRIDED ? tensor.flags : 0;
  }
  int64_t* strides = sizes + desc.ndim;
  tensor.ndim = desc.ndim;
  tensor.sizes = sizes;
  tensor.strides = strides;
  tensor.numel = lay_out(desc, sizes, strides);
  made.nbytes =
      desc.strides != nullptr ? restride(desc, tensor, strides) : tensor.numel * element_size;
  return made;
}

inline void check_wrapper(const kr_tensor& tensor, bool has_storage) {
  if (((tensor.keys & KR_KEY_WRAPPER) != 0) == has_storage) [[unlikely]] {
    raise(KR_ERROR_VALUE, has_storage ? "a tensor of a wrapper type has no storage"
                                      : "only a tensor of a wrapper type can lack a storage");
  }
}

[[gnu::always_inline]] inline void check_within(const kr_tensor& tensor, uint64_t nbytes,
                                                const kr_storage& storage) {
  const uint64_t offset = tensor.byte_offset;
  if (offset > max_elements || (nbytes > 0 && offset + nbytes > storage.nbytes)) [[unlikely]] {
    raise(KR_ERROR_VALUE, "a tensor of sizes ", std::span(tensor.sizes, tensor.ndim),
          " and strides ", std::span(tensor.strides, tensor.ndim), " at byte ", offset,
          " points outside its storage of ", storage.nbytes, " bytes");
  }
  const size_t element_size = kr_dtype_size(tensor.dtype);
  if ((offset & (element_size - 1)) != 0) [[unlikely]] {
    raise(KR_ERROR_VALUE, "the byte offset ", offset, " is no multiple of the element size, ",
          element_size);
  }
}

// The tensor's reference to the storage in its own block is not this one: see Note [One block].
kr_storage* storage_elsewhere(kr_tensor& tensor) {
  return tensor.storage != &block_of(&tensor)->storage.face ? tensor.storage : nullptr;
}

}  // namespace

kr_tensor* empty_tensor(const kr_tensor_desc& desc) {
  Outline made = outline(desc, desc.device);
  if (made.tensor->keys != 0) [[unlikely]] {
    check_wrapper(*made.tensor, true);
    if (desc.layout != KR_LAYOUT_STRIDED) {
      raise(KR_ERROR_VALUE, "only its backend knows the size of layout ", desc.layout,
            ": allocate a storage and make a view of it");
    }
  }
  Block& block = *block_of(made.tensor.get());
  allocate_in(block, desc.device, made.nbytes, 0);
  block.tensor.block_has_storage = true;
  made.tensor->storage = &block.storage.face;
  return made.tensor.release();
}

kr_tensor* view_tensor(const kr_tensor_desc& desc, kr_storage* storage, uint64_t byte_offset) {
  Outline made = outline(desc, storage != nullptr ? storage->device : desc.device);
  made.tensor->byte_offset = byte_offset;
  check_wrapper(*made.tensor, storage != nullptr);
  if (storage == nullptr) [[unlikely]] {
    backend_of(desc.device);
  } else if (desc.layout == KR_LAYOUT_STRIDED) {
    check_within(*made.tensor, made.nbytes, *storage);
  }
  retain_storage(storage);
  made.tensor->storage = storage;
  return made.tensor.release();
}

void assign_tensor(kr_tensor& tensor, const kr_tensor& source) {
  if (&tensor == &source) {
    return;
  }
  check_wrapper(tensor, source.storage != nullptr);
  const uint32_t ndim = source.ndim;
  int64_t* dims =
      ndim > max_inline_dims ? new int64_t[size_t{2} * ndim] : object_of(&tensor).inline_dims;
  std::copy_n(source.sizes, ndim, dims);
  std::copy_n(source.strides, ndim, dims + ndim);
  free_dims(tensor);
  if (ndim != tensor.ndim) {
    drop_names(tensor);
  }

  kr_storage* before = storage_elsewhere(tensor);
  tensor.flags = source.flags;
  tensor.keys = (tensor.keys & ~KR_KEY_LAYOUT) | (source.keys & KR_KEY_LAYOUT);
  tensor.dtype = source.dtype;
  tensor.device = source.device;
  tensor.ndim = ndim;
  tensor.layout = source.layout;
  tensor.sizes = dims;
  tensor.strides = dims + ndim;
  tensor.numel = source.numel;
  tensor.storage = source.storage;
  tensor.byte_offset = source.byte_offset;
  retain_storage(storage_elsewhere(tensor));
  release_storage(before);
  Block& block = *block_of(&tensor);
  if (block.tensor.block_has_storage && tensor.storage != &block.storage.face) {
    empty_if_unshared(block.storage);
  }
}

void destroy_tensor(kr_tensor* tensor) noexcept {
  Block* block = block_of(tensor);
  block->tensor.attachments.clear();
  if (tensor->names != nullptr) [[unlikely]] {
    drop_names(*tensor);
  }
  free_dims(*tensor);
  release_storage(storage_elsewhere(*tensor));
  if (block->tensor.block_has_storage) {
    release_storage(&block->storage.face);
  } else {
    free_block(block);
  }
}

}  // namespace keyrail::core
