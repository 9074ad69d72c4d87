#include "engines/copy.hpp"

#include "device/transpose.hpp"
#include "engines/map.hpp"

namespace keyrail::gpu {
namespace {

// The dimension along which the source is packed, if a tiled transposition pays; else 0.
size_t dimension_to_transpose(const Loop& loop) {
  constexpr int64_t min_side = TransposeArgs::tile / 2;
  if (loop.strides(0)[0] != 1 || loop.strides(0)[1] <= 1 || loop.size(0) < min_side) {
    return 0;
  }
  for (size_t d = 1; d < loop.rank(); ++d) {
    if (loop.strides(d)[1] == 1 && loop.size(d) >= min_side) {
      return d;
    }
  }
  return 0;
}

bool copy_transposing(Queue& queue, const Tensor& target, const Tensor& source) {
  const Kernel<TransposeArgs> kernel = transpose_kernel(target.element_size());
  const Loop loop(target.sizes(), {target.strides(), broadcast_strides(source, target.sizes())});
  const size_t rows = dimension_to_transpose(loop);
  if (!kernel || rows == 0) {
    return false;
  }

  Dims sizes;
  std::array<Dims, 4> strides;
  for (size_t d = 0; d < loop.rank(); ++d) {
    const int64_t step = d == 0 || d == rows ? TransposeArgs::tile : 1;
    sizes.push_back(pieces(loop.size(d), step));
    strides[0].push_back(loop.strides(d)[0] * step);
    strides[1].push_back(loop.strides(d)[1] * step);
    strides[2].push_back(d == rows ? step : 0);
    strides[3].push_back(d == 0 ? step : 0);
  }
  const TransposeArgs args{
      .out = target.bytes(),
      .in = source.bytes(),
      .rows = loop.size(rows),
      .columns = loop.size(0),
      .out_row_stride = loop.strides(rows)[0],
      .in_column_stride = loop.strides(0)[1],
      .tiles = queue.walk(Loop(sizes, {strides[0], strides[1], strides[2], strides[3]}))};
  queue.launch(kernel, args, args.tiles.count);
  return true;
}

}  // namespace

void copy_into(Queue& queue, const Tensor& target, const Tensor& source) {
  if (target.dtype() != source.dtype()) {
    const auto kernels = cast_kernels(array_of(target).dtype, array_of(source).dtype);
    Map(target).operand(source, source.dtype()).run(queue, kernels);
  } else if (!copy_transposing(queue, target, source)) {
    const Array bits = as_bits(array_of(target));
    Map(bits, target.sizes(), target.strides())
        .elements(as_bits(array_of(source)), source.sizes(), source.strides())
        .run(queue, move_kernels(bits.dtype));
  }
}

void fill(Queue& queue, const Tensor& target, Scalar value) {
  const Array bits = as_bits(array_of(target));
  Map(bits, target.sizes(), target.strides())
      .number(bits_of(value, target.dtype()))
      .run(queue, move_kernels(bits.dtype));
}

Tensor as_contiguous(Queue& queue, const Tensor& tensor, DType dtype) {
  if (!tensor || (tensor.is_contiguous() && tensor.dtype() == dtype)) {
    return tensor;
  }
  Tensor copy = queue.empty(tensor.sizes(), dtype);
  copy_into(queue, copy, tensor);
  return copy;
}

Tensor moved(const Tensor& tensor, int64_t dim, int64_t to) {
  if (dim == to) {
    return tensor;
  }
  Dims sizes = tensor.sizes();
  Dims strides = tensor.strides();
  sizes.erase(dim);
  strides.erase(dim);
  sizes.insert(to, tensor.size(dim));
  strides.insert(to, tensor.stride(dim));
  return tensor.restrided(sizes, strides, tensor.storage_offset());
}

}  // namespace keyrail::gpu
