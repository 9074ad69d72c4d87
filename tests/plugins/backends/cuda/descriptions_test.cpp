// What cuBLASLt and cuDNN are told, against what their manuals say that it means.
#include "descriptions.hpp"

#include <numeric>

#include "support/checks.hpp"

using namespace kr::cuda;
using kr::gpu::Matrices;

namespace {

using Five = std::array<int64_t, 5>;
using Three = std::array<int64_t, 3>;

float at(const Matrices& matrices, int64_t batch, int64_t row, int64_t column) {
  return static_cast<const float*>(
      matrices.data)[batch * matrices.batch_stride + row * matrices.row_stride +
                     column * matrices.column_stride];
}

// An element of op(X), as a column-major BLAS reads it.
float at(const void* data, const Stored& stored, int64_t batch, int64_t row, int64_t column) {
  if (stored.transposed) {
    std::swap(row, column);
  }
  REQUIRE(stored.leading >= stored.rows);
  REQUIRE(row < stored.rows);
  REQUIRE(column < stored.columns);
  return static_cast<const float*>(
      data)[batch * stored.batch_stride + column * stored.leading + row];
}

// Every way that a kernel passes two matrices. A dimension of size 1 has a stride of 0.
std::vector<Matrices> layouts_of(const float* data, int64_t rows, int64_t columns) {
  std::vector<Matrices> layouts = {{data, rows * columns, columns, 1},
                                   {data, rows * columns, 1, rows},
                                   {data, 0, columns + 3, 1},
                                   {data, 50, 1, rows + 2}};
  for (Matrices& layout : layouts) {
    layout.row_stride *= rows > 1 ? 1 : 0;
    layout.column_stride *= columns > 1 ? 1 : 0;
  }
  return layouts;
}

void check_product(const kr::gpu::Product& product) {
  const Gemm gemm = gemm_of(product);
  REQUIRE((gemm.a.transposed ? gemm.a.rows : gemm.a.columns) == product.depth);
  std::vector<float> by_blas(product.batch * product.rows * product.columns);
  std::vector<float> expected;
  for (int64_t b = 0; b < product.batch; ++b) {
    for (int64_t i = 0; i < gemm.d.columns * gemm.d.rows; ++i) {
      float& sum =
          by_blas.at(b * gemm.d.batch_stride + i / gemm.d.rows * gemm.d.leading + i % gemm.d.rows);
      float& wanted = expected.emplace_back();
      for (int64_t k = 0; k < product.depth; ++k) {
        sum += at(product.right.data, gemm.a, b, i % gemm.d.rows, k) *
               at(product.left.data, gemm.b, b, k, i / gemm.d.rows);
        wanted += at(product.left, b, i / product.columns, k) *
                  at(product.right, b, k, i % product.columns);
      }
    }
  }
  CHECK(by_blas == expected);
}

kr::gpu::Convolution convolution(kr::IntList out, kr::IntList input, kr::IntList weight,
                                 kr::IntList stride, kr::IntList padding, kr::IntList dilation) {
  const auto tensor = [](kr::IntList sizes) {
    return kr::Tensor::empty(sizes, kr::DType::float32);
  };
  return {tensor(out),    tensor(input),
          tensor(weight), kr::Window::of_convolution(weight, stride, padding, dilation),
          false,          false};
}

}  // namespace

TEST_CASE("a column-major BLAS, told our product, writes our row-major result") {
  std::vector<float> data(200);
  std::iota(data.begin(), data.end(), 1.0F);
  float out = 0;
  for (const Ints& shape :
       std::vector<Ints>{{3, 4, 5}, {1, 4, 5}, {3, 1, 5}, {3, 4, 1}, {1, 1, 1}}) {
    for (const Matrices& left : layouts_of(data.data(), shape[0], shape[2])) {
      for (const Matrices& right : layouts_of(data.data() + 60, shape[2], shape[1])) {
        check_product(
            {kr::DType::float32, 2, shape[0], shape[1], shape[2], &out, left, right, {}, 1, 0});
      }
    }
  }
}

TEST_CASE("an alignment holds for every column of every matrix, and only a row is a bias") {
  alignas(16) float data[4] = {};
  alignas(16) float out[4] = {};
  kr::gpu::Product product{kr::DType::float32,   2,  8, 8, 8, out, {data, 66, 8, 1},
                           {data + 1, 64, 8, 1}, {}, 1, 1};
  CHECK(gemm_of(product).a.alignment == 4);
  CHECK(gemm_of(product).b.alignment == 8);
  CHECK(gemm_of(product).d.alignment == 16);

  product.addend = {out, 64, 8, 1};
  CHECK_FALSE(gemm_of(product).has_bias);

  product.addend = {data, 0, 0, 1};
  CHECK(gemm_of(product).has_bias);
}

TEST_CASE("one spatial dimension reaches cuDNN as the second of two") {
  const auto described =
      cudnn_convolution_of(convolution({2, 5, 12}, {2, 3, 20}, {5, 3, 4}, {2}, {3}, {1})).value();

  CHECK(described.spatial_rank == 2);
  CHECK(described.x.sizes == Five{2, 3, 1, 20});
  CHECK(described.x.strides == Five{60, 20, 20, 1});
  CHECK(described.w.sizes == Five{5, 3, 1, 4});
  CHECK(described.strides == Three{1, 2, 1});
  CHECK(described.paddings == Three{0, 3, 0});
}

TEST_CASE("channels-last strides are NHWC's, also where a size is 1") {
  auto problem = convolution({2, 4, 5, 6}, {2, 1, 5, 6}, {4, 1, 1, 1}, {1}, {0}, {1});
  problem.channels_last = true;
  const auto described = cudnn_convolution_of(problem).value();

  CHECK(described.x.strides == Five{30, 1, 6, 1});
  CHECK(described.w.strides == Five{1, 1, 1, 1});
  CHECK(described.y.strides == Five{120, 1, 24, 4});
}

TEST_CASE("a transposed convolution is a backward one, unless no forward one has its sizes") {
  auto problem = convolution({1, 2, 12, 11}, {1, 4, 5, 5}, {4, 2, 3, 3}, {2}, {0}, {1});
  problem.transposed = true;
  const auto described = cudnn_convolution_of(problem).value();
  CHECK(described.backward);
  CHECK(described.x.sizes == Five{1, 2, 12, 11});
  CHECK(described.y.sizes == Five{1, 4, 5, 5});

  // An output padding of 2, with a stride of 1.
  problem = convolution({1, 2, 13, 13}, {1, 4, 5, 5}, {4, 2, 3, 3}, {1}, {0}, {3});
  problem.transposed = true;
  CHECK_FALSE(cudnn_convolution_of(problem).has_value());
}
