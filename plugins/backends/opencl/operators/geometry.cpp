#include "operators/geometry.hpp"

#include <algorithm>

namespace keyrail::opencl {

static_assert(WALK_OPERANDS == Loop::max_operands);

std::vector<Walk> walks_of(const Loop& loop, const Loop::Offsets& starts) {
  if (loop.numel() == 0) {
    return {};
  }
  Walk inner{};
  inner.count = 1;
  inner.rank = std::clamp<int64_t>(static_cast<int64_t>(loop.rank()), 1, WALK_RANK);
  for (int64_t d = 0; d < inner.rank; ++d) {
    inner.sizes[d] = loop.size(d);
    inner.count *= loop.size(d);
    std::ranges::copy(loop.strides(d), inner.strides[d]);
  }

  std::vector<Walk> walks(loop.numel() / inner.count, inner);
  Loop::Cursor outer(loop, WALK_RANK, 0);
  for (Walk& walk : walks) {
    std::ranges::transform(starts, outer.offsets(), walk.starts, std::plus());
    outer.advance();
  }
  return walks;
}

DType bits_dtype(DType dtype) {
  constexpr std::array by_size = {DType::uint8, DType::int16, DType::int32, DType::int64};
  return by_size.at(std::countr_zero(size_of(dtype)));
}

Tensor as_bits(const Tensor& tensor) {
  return Tensor::over(tensor.storage(), bits_dtype(tensor.dtype()), tensor.sizes(),
                      tensor.strides(), tensor.storage_offset());
}

Tensor moved_last(const Tensor& tensor, int64_t dim) {
  Dims sizes = tensor.sizes();
  Dims strides = tensor.strides();
  if (tensor.dim() > 0) {
    sizes.erase(wrap_dim(dim, tensor.dim()));
    strides.erase(wrap_dim(dim, tensor.dim()));
  }
  sizes.push_back(tensor.size(dim));
  strides.push_back(tensor.stride(dim));
  return tensor.restrided(sizes, strides, tensor.storage_offset());
}

}  // namespace keyrail::opencl
