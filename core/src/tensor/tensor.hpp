#pragma once

#include <memory>

#include "tensor/block.hpp"

namespace keyrail::core {

kr_tensor* empty_tensor(const kr_tensor_desc& desc);
kr_tensor* view_tensor(const kr_tensor_desc& desc, kr_storage* storage, uint64_t byte_offset);
void assign_tensor(kr_tensor& tensor, const kr_tensor& source);

void destroy_tensor(kr_tensor* tensor) noexcept;

inline void retain_tensor(kr_tensor* tensor) noexcept {
  if (tensor != nullptr) {
    kr_add_reference(&tensor->references);
  }
}

inline void release_tensor(kr_tensor* tensor) noexcept {
  if (tensor != nullptr && drop_reference(tensor->references)) {
    destroy_tensor(tensor);
  }
}

struct ReleaseTensor {
  void operator()(kr_tensor* tensor) const { release_tensor(tensor); }
};
using OwnedTensor = std::unique_ptr<kr_tensor, ReleaseTensor>;

}  // namespace keyrail::core
