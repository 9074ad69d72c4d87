#include <keyrail/aten.hpp>

#include "agreement.hpp"

using kr::DType;

namespace {

struct Convolution {
  Ints input;
  Ints weight;
  Ints stride = {1};
  Ints padding = {0};
  Ints dilation = {1};
  int64_t groups = 1;
  Ints output_padding = {};
};

void agree_on_convolutions(const std::vector<Convolution>& cases) {
  for (const DType dtype : floats) {
    for (const Convolution& each : cases) {
      const bool transposed = !each.output_padding.empty();
      const int64_t channels = transposed ? each.weight[1] * each.groups : each.weight[0];
      for (const Layout layout : {Layout::contiguous, Layout::shifted, Layout::channels_last}) {
        const kr::Tensor bias = sample({channels}, dtype, Layout::stepped);
        agree(Within::summation, "convolution",
              {sample(each.input, dtype, layout), sample(each.weight, dtype),
               layout == Layout::shifted ? kr::Value() : kr::Value(bias), each.stride, each.padding,
               each.dilation, transposed, transposed ? each.output_padding : Ints{0}, each.groups});
      }
    }
  }
}

}  // namespace

TEST_CASE("matrix products agree with the cpu") {
  // Rows, depth and columns.
  const std::vector<Ints> shapes = {{0, 3, 4},     {3, 0, 4},    {1, 1, 1}, {1, 40, 24},
                                    {24, 40, 1},   {9, 1, 7},    {5, 7, 3}, {64, 96, 80},
                                    {130, 67, 65}, {8, 3000, 16}};
  for (const DType dtype : numbers) {
    for (const Ints& shape : shapes) {
      const int64_t m = shape[0];
      const int64_t k = shape[1];
      const int64_t n = shape[2];
      for (const Layout layout : layouts) {
        const kr::Tensor left = sample({m, k}, dtype, layout);
        const kr::Tensor right = sample({k, n}, dtype);
        agree(Within::summation, "mm", {left, right});
        agree(Within::summation, "mm", {left, sample({k, n}, dtype, layout)});
        agree(Within::summation, "bmm",
              {sample({3, m, k}, dtype), sample({3, k, n}, dtype, layout)});
        agree(Within::summation, "addmm", {sample({n}, dtype, layout), left, right});
        agree(Within::summation, "addmm", {sample({m, 1}, dtype), left, right, 2, 3});
        agree(Within::summation, "linear",
              {sample({2, m, k}, dtype, layout), sample({n, k}, dtype), sample({n}, dtype)});
      }
      agree(Within::summation, "bmm",
            {kr::expand(sample({m, 1}, dtype), {2, m, k}),
             kr::expand(sample({k, n}, dtype), {2, k, n})});
      agree(Within::summation, "linear", {sample({k}, dtype), sample({n, k}, dtype)});
    }
  }
}

// TF32 would be some thirty times over the limit.
TEST_CASE("float32 matrix products that are large enough for a library keep full precision" *
          doctest::test_suite("large")) {
  for (const Layout layout : layouts) {
    const kr::Tensor left = sample({520, 512}, DType::float32, layout);
    const kr::Tensor right = sample({512, 300}, DType::float32);
    agree(Within::summation, "addmm", {sample({300}, DType::float32, layout), left, right});
    agree(Within::summation, "addmm", {sample({520, 300}, DType::float32), left, right, 0.5, 2});
    agree(Within::summation, "linear", {kr::t(right), left, sample({520}, DType::float32)});
    agree(Within::summation, "bmm",
          {sample({300, 5, 70}, DType::float32), sample({300, 70, 9}, DType::float32, layout)});
  }
}

// `make gpu-check` runs it with KEYRAIL_CUDA_TF32=1. TF32 has the precision of float16.
TEST_CASE("the libraries round to TF32 when they may" * doctest::skip()) {
  const auto error_with = [](const auto& product, kr::IntList first, kr::IntList second) {
    const kr::Tensor a = sample(first, DType::float32);
    const kr::Tensor b = sample(second, DType::float32);
    const kr::Tensor exact = product(a, b);
    const kr::Tensor rough = product(a.to(device()), b.to(device())).to(kr::Device());
    const kr::Tensor share = kr::amax(kr::abs(rough - exact)) / kr::amax(exact);
    return share.item().to<double>();
  };
  const auto mm = [](const kr::Tensor& a, const kr::Tensor& b) { return kr::mm(a, b); };
  const auto conv = [](const kr::Tensor& a, const kr::Tensor& b) { return kr::conv2d(a, b); };

  for (const double error : {error_with(mm, {2048, 1024}, {1024, 1024}),
                             error_with(conv, {32, 128, 28, 28}, {128, 128, 3, 3})}) {
    CHECK(error > 0x1p-15);
    CHECK(error < 0x1p-9);
  }
}

TEST_CASE("convolutions agree with the cpu") {
  agree_on_convolutions({
      {{0, 3, 8, 8}, {4, 3, 3, 3}},
      {{2, 3, 20}, {5, 3, 4}, {2}, {3}},
      {{1, 3, 33, 31}, {70, 3, 7, 7}, {2}, {3}},
      {{2, 16, 9, 12}, {8, 16, 3, 2}, {1, 2}, {1, 0}, {2, 1}},
      {{1, 256, 7, 7}, {96, 256, 3, 3}, {1}, {1}},
      {{3, 24, 1, 1}, {16, 24, 1, 1}},
      {{2, 1, 6, 6}, {8, 1, 3, 3}},
      {{2, 8, 6, 6}, {1, 8, 1, 1}, {2}, {2}},
      {{2, 12, 8, 8}, {6, 4, 3, 3}, {1}, {1}, {1}, 3},
      {{2, 16, 10, 10}, {32, 1, 5, 5}, {2}, {2}, {1}, 16},
      {{2, 4, 5, 6, 7}, {6, 2, 2, 3, 3}, {1, 2, 1}, {1}, {1}, 2},
      {{2, 4, 9}, {4, 3, 3}, {2}, {1}, {1}, 1, {1}},
      {{2, 8, 5, 6}, {8, 3, 3, 4}, {2, 3}, {1, 0}, {1, 2}, 2, {1, 2}},
      {{1, 4, 5, 5}, {4, 2, 3, 3}, {1}, {0}, {3}, 1, {2}},
      {{1, 3, 3, 4, 5}, {3, 2, 2, 2, 3}, {2}, {0}, {1}, 1, {0}},
  });
}

TEST_CASE("convolutions that are large enough for a library keep full precision" *
          doctest::test_suite("large")) {
  agree_on_convolutions({
      {{9, 32, 48, 48}, {16, 32, 3, 3}, {1}, {1}},
      {{32, 48, 40, 40}, {48, 1, 3, 3}, {1}, {1}, {1}, 48},
  });
}

TEST_CASE("attention agrees with the cpu") {
  // Queries, keys, features and the values' features. The last two do not suit the kernel.
  const std::vector<Ints> shapes = {{1, 1, 4, 4},     {5, 0, 8, 8},      {13, 70, 32, 20},
                                    {64, 64, 64, 64}, {70, 9, 128, 100}, {301, 40, 12, 24},
                                    {4, 7, 0, 4},     {3, 1100, 8, 8},   {4, 6, 160, 8}};
  const char* const op = "scaled_dot_product_attention";
  for (const DType dtype : floats) {
    for (const Ints& shape : shapes) {
      for (const Layout layout : {Layout::contiguous, Layout::transposed}) {
        const kr::Tensor q = sample({2, 4, shape[0], shape[2]}, dtype, layout);
        const kr::Tensor k = sample({2, 2, shape[1], shape[2]}, dtype, layout);
        const kr::Tensor v = sample({2, 2, shape[1], shape[3]}, dtype, layout);
        const kr::Tensor allowed = sample({2, 1, shape[0], shape[1]}, DType::boolean);
        kr::fill_(kr::select(allowed, 2, 0), false);
        agree(Within::summation, op, {q, k, v, none, 0.0, false, none, true});
        agree(Within::summation, op, {q, k, v, none, 0.0, true, 0.1, true});
        const kr::Tensor by_position = sample({2, shape[0], 4, shape[2]}, dtype);
        agree(Within::summation, op,
              {kr::transpose(by_position, 1, 2), k, v, none, 0.0, true, none, true});
        agree(Within::summation, op, {q, k, v, allowed, 0.0, false, none, true});
        agree(Within::summation, op, {q, k, v, sample({shape[1]}, dtype), 0.0, false, none, true});
      }
    }
  }
}
