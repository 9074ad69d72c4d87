#include "descriptions.hpp"

namespace keyrail::cuda {
namespace {

// The greatest power of two, up to 16, that divides the address and each of the steps in bytes.
uint32_t alignment_of(const void* data, int64_t steps = 0) {
  const uint64_t bits = reinterpret_cast<uintptr_t>(data) | static_cast<uint64_t>(steps) | 16U;
  return static_cast<uint32_t>(bits & -bits);
}

// Stores the transpose of our matrices. The stride of a dimension of size 1 says nothing.
Stored transpose_of(const gpu::Matrices& matrices, int64_t rows, int64_t columns, DType dtype) {
  const bool by_rows = (columns == 1 || matrices.column_stride == 1) &&
                       (rows == 1 || matrices.row_stride >= columns);
  Stored stored{columns, rows, matrices.row_stride, matrices.batch_stride, false, 0};
  if (!by_rows) {
    stored = {rows, columns, matrices.column_stride, matrices.batch_stride, true, 0};
  }
  if (stored.columns == 1) {
    stored.leading = stored.rows;
  }
  const auto size = static_cast<int64_t>(size_of(dtype));
  stored.alignment = alignment_of(matrices.data, (stored.leading | stored.batch_stride) * size);
  return stored;
}

// One spatial dimension becomes the second of two. The strides are worked out afresh, since cuDNN
// tells the layout from them and those of a dimension of size 1 could mislead it.
CudnnTensor tensor_of(const Tensor& tensor, bool channels_last) {
  Dims sizes = tensor.sizes();
  if (sizes.size() == 3) {
    sizes.insert(2, 1);
  }
  CudnnTensor described{{}, {}, alignment_of(tensor.bytes())};
  std::copy(sizes.begin(), sizes.end(), described.sizes.begin());
  int64_t stride = channels_last ? sizes[1] : 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    const bool is_innermost = channels_last && d == 1;
    described.strides[d] = is_innermost ? 1 : stride;
    stride *= is_innermost ? 1 : sizes[d];
  }
  return described;
}

}  // namespace

Gemm gemm_of(const gpu::Product& product) {
  const int64_t batch_stride = product.batch > 1 ? product.rows * product.columns : 0;
  const gpu::Matrices out{product.out, batch_stride, product.columns, 1};
  return {product.dtype,
          product.batch,
          transpose_of(product.right, product.depth, product.columns, product.dtype),
          transpose_of(product.left, product.rows, product.depth, product.dtype),
          transpose_of(out, product.rows, product.columns, product.dtype),
          product.addend.data != nullptr && product.addend.data != product.out};
}

std::optional<CudnnConvolution> cudnn_convolution_of(const gpu::Convolution& convolution) {
  const Window& window = convolution.window;
  const size_t missing = window.rank() == 1 ? 1 : 0;
  const bool backward = convolution.transposed;
  CudnnConvolution described{
      .dtype = convolution.out.dtype(),
      .spatial_rank = static_cast<int64_t>(window.rank() + missing),
      .backward = backward,
      .x = tensor_of(backward ? convolution.out : convolution.input, convolution.channels_last),
      .w = tensor_of(convolution.weight, convolution.channels_last),
      .y = tensor_of(backward ? convolution.input : convolution.out, convolution.channels_last),
      .strides = {1, 1, 1},
      .paddings = {0, 0, 0},
      .dilations = {1, 1, 1}};
  for (size_t a = missing; a < window.rank() + missing; ++a) {
    const WindowAxis& axis = window[a - missing];
    const int64_t room = described.x.sizes[2 + a] + 2 * axis.padding - axis.extent();
    if (room / axis.stride + 1 != described.y.sizes[2 + a]) {
      return std::nullopt;
    }
    described.strides[a] = axis.stride;
    described.paddings[a] = axis.padding;
    described.dilations[a] = axis.dilation;
  }
  return described;
}

}  // namespace keyrail::cuda
