#include "layout.hpp"

#include <keyrail/operator.hpp>

namespace keyrail::model {

Tensor in_dim_order(const Tensor& tensor, IntList order) {
  // PyTorch records the wrong rank for a few results, such as the final states of an LSTM.
  if (tensor.dim() != order.length()) {
    return tensor.contiguous();
  }
  Dims strides = Dims::filled(tensor.dim(), 1);
  bool matches = tensor.layout() == KR_LAYOUT_STRIDED && tensor.storage_offset() == 0;
  int64_t step = 1;
  for (auto d = order.rbegin(); d != order.rend() && tensor.numel() > 0; ++d) {
    strides[*d] = step;
    matches = matches && (tensor.size(*d) == 1 || tensor.stride(*d) == step);
    step *= tensor.size(*d);
  }
  if (matches) {
    return tensor;
  }
  Tensor copy = Tensor::empty(tensor.sizes(), strides, tensor.dtype(), tensor.device());
  copy_into(copy, tensor);
  return copy;
}

bool is_same_view(const Tensor& left, const Tensor& right) {
  return left.dtype() == right.dtype() && left.storage_offset() == right.storage_offset() &&
         left.sizes() == right.sizes() && left.strides() == right.strides();
}

void copy_into(const Tensor& target, const Tensor& source) {
  static const Operator copy("aten::copy_");
  copy.call(target, source);
}

}  // namespace keyrail::model
