#include "tensor/tensor.hpp"

#include <algorithm>

#include "tensor/names.hpp"
#include "tensor/storage.hpp"

namespace keyrail::core {
namespace {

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
        strides.empty() ? "" : join(" and strides ", strides), " overflows a 64-bit byte count");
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

[[gnu::always_inline]] inline Outline outline(const kr_tensor_desc& desc, kr_device device) {
  const uint32_t ndim = desc.ndim;
  const size_t element_size = kr_dtype_size(desc.dtype);
  if (element_size == 0) [[unlikely]] {
    raise(KR_ERROR_TYPE, "there is no dtype numbered ", desc.dtype);
  }
  if (ndim > KR_MAX_DIMS) [[unlikely]] {
    raise(KR_ERROR_VALUE, "a tensor has at most ", KR_MAX_DIMS, " dimensions, not ", ndim);
  }
  if (ndim > 0) {
    required(desc.sizes, "the list of sizes");
  }
  kr_key_set keys = desc.layout != KR_LAYOUT_STRIDED ? KR_KEY_LAYOUT : 0;
  if (desc.type != 0) [[unlikely]] {
    keys |= type_of(desc.type).keys;
  }

  std::unique_ptr<int64_t[]> heap_dims;
  if (ndim > max_inline_dims) [[unlikely]] {
    heap_dims = std::make_unique<int64_t[]>(size_t{2} * ndim);
  }
  TensorObject& object = new_block()->tensor;
  int64_t* sizes = heap_dims ? heap_dims.release() : object.inline_dims;
  int64_t* strides = sizes + ndim;

  // `dense` is the row-major stride, which treats a size of 0 as 1; `last` the last element's
  // place.
  int64_t dense = 1;
  int64_t last = 0;
  bool invalid = false;
  bool is_empty = false;
  bool contiguous = true;
  for (uint32_t d = ndim; d-- > 0;) {
    const int64_t size = desc.sizes[d];
    const int64_t stride = desc.strides != nullptr ? desc.strides[d] : dense;
    sizes[d] = size;
    strides[d] = stride;
    invalid |= (size | stride) < 0;
    is_empty |= size == 0;
    if (size > 1) {
      int64_t reach = 0;
      contiguous &= stride == dense;
      invalid |= __builtin_mul_overflow(size - 1, stride, &reach);
      invalid |= __builtin_add_overflow(last, reach, &last);
      invalid |= __builtin_mul_overflow(dense, size, &dense);
    }
  }
  int64_t nbytes = 0;
  invalid |= __builtin_mul_overflow(dense, element_size, &nbytes);
  invalid |= __builtin_mul_overflow(static_cast<uint64_t>(last) + 1, element_size, &nbytes);

  const bool is_contiguous = (contiguous || is_empty) && desc.layout == KR_LAYOUT_STRIDED;
  object.block_has_storage = false;
  object.face = {.struct_size = sizeof(kr_tensor),
                 .flags = is_contiguous ? uint32_t{KR_TENSOR_CONTIGUOUS} : 0,
                 .references = 1,
                 .keys = keys,
                 .dtype = desc.dtype,
                 .device = device,
                 .ndim = ndim,
                 .layout = desc.layout,
                 .sizes = sizes,
                 .strides = strides,
                 .numel = is_empty ? 0 : dense,
                 .storage = nullptr,
                 .byte_offset = 0,
                 .names = nullptr,
                 .type = desc.type,
                 .reserved = 0};
  Outline result{{&object.face, {}}, is_empty ? 0 : static_cast<uint64_t>(nbytes)};
  if (invalid) [[unlikely]] {
    refuse_shape(desc);
  }
  return result;
}

void check_wrapper(const kr_tensor& tensor, bool has_storage) {
  if (((tensor.keys & KR_KEY_WRAPPER) != 0) == has_storage) [[unlikely]] {
    raise(KR_ERROR_VALUE, has_storage ? "a tensor of a wrapper type has no storage"
                                      : "only a tensor of a wrapper type can lack a storage");
  }
}

void check_within(const kr_tensor& tensor, uint64_t nbytes, const kr_storage& storage) {
  const uint64_t offset = tensor.byte_offset;
  if (offset > INT64_MAX || (nbytes > 0 && offset + nbytes > storage.nbytes)) [[unlikely]] {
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
