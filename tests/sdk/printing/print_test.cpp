// Every expected string is what PyTorch 2.12.1 prints.
#include <keyrail/discovery.hpp>
#include <keyrail/print.hpp>

#include "support/checks.hpp"

#include <cmath>

using kr::Tensor;
using kr::to_string;

namespace {

template <class T>
Tensor counting(kr::IntList sizes, T step = 1) {
  Tensor tensor = Tensor::empty(sizes, kr::dtype_of<T>);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    tensor.data<T>()[i] = static_cast<T>(i) * step;
  }
  return tensor;
}

std::string printed(std::initializer_list<float> values, const kr::PrintOptions& options = {}) {
  return to_string(Tensor::of<float>(values), options);
}

}  // namespace

TEST_CASE("whole floats print without decimals, others with four, in one width") {
  CHECK(printed({1, 2, -30}) == "tensor([  1.,   2., -30.])");
  CHECK(printed({0, 100}) == "tensor([  0., 100.])");
  CHECK(printed({0.5, -1.25, 100}) == "tensor([  0.5000,  -1.2500, 100.0000])");
}

TEST_CASE("tiny, huge and widely spread floats print with exponents") {
  CHECK(printed({1e-5, 1}) == "tensor([1.0000e-05, 1.0000e+00])");
  CHECK(printed({1, 2000}) == "tensor([1.0000e+00, 2.0000e+03])");
  CHECK(printed({1e9}) == "tensor([1.0000e+09])");
}

TEST_CASE("zeroes, infinities and NaN do not decide the notation") {
  CHECK(printed({-NAN, INFINITY, -INFINITY, 1.5}) == "tensor([   nan,    inf,   -inf, 1.5000])");
  CHECK(printed({0, -0.0F, NAN}) == "tensor([0., -0., nan])");
}

TEST_CASE("a 0-d tensor prints without brackets") {
  CHECK(to_string(Tensor::of<float>({2.5}, {})) == "tensor(2.5000)");
  CHECK(to_string(Tensor::of<int64_t>({-7}, {})) == "tensor(-7)");
}

TEST_CASE("the dtype is printed unless the elements show it") {
  CHECK(to_string(Tensor::of<bool>({true, false})) == "tensor([ True, False])");
  CHECK(to_string(Tensor::of<int64_t>({INT64_MIN, INT64_MAX})) ==
        "tensor([-9223372036854775808,  9223372036854775807])");
  CHECK(to_string(Tensor::of<int16_t>({1, -200})) == "tensor([   1, -200], dtype=torch.int16)");
  CHECK(to_string(Tensor::of<double>({0.1, 2})) == "tensor([0.1000, 2.0000], dtype=torch.float64)");
  CHECK(to_string(Tensor::of<kr::BFloat16>({kr::BFloat16(0.1F), kr::BFloat16(2.0F)})) ==
        "tensor([0.1001, 2.0000], dtype=torch.bfloat16)");
}

TEST_CASE("rows print on lines of their own, and matrices apart, whatever the strides") {
  CHECK(to_string(counting<int64_t>({2, 2, 2})) ==
        "tensor([[[0, 1],\n         [2, 3]],\n\n        [[4, 5],\n         [6, 7]]])");
  CHECK(to_string(counting<float>({2, 3}).restrided({3, 2}, {1, 3}, 0)) ==
        "tensor([[0., 3.],\n        [1., 4.],\n        [2., 5.]])");
}

TEST_CASE("printed lines wrap at 80 columns") {
  CHECK(to_string(counting<float>({20}, 0.125)) ==
        "tensor([0.0000, 0.1250, 0.2500, 0.3750, 0.5000, 0.6250, 0.7500, 0.8750, 1.0000,\n"
        "        1.1250, 1.2500, 1.3750, 1.5000, 1.6250, 1.7500, 1.8750, 2.0000, 2.1250,\n"
        "        2.2500, 2.3750])");
  CHECK(to_string(counting<int32_t>({14})) ==
        "tensor([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13],\n"
        "       dtype=torch.int32)");
}

TEST_CASE("over a thousand elements, only the edges are printed") {
  CHECK(to_string(counting<int64_t>({1001})) ==
        "tensor([   0,    1,    2,  ...,  998,  999, 1000])");
  CHECK(to_string(counting<float>({7, 200})) ==
        R"(tensor([[0.0000e+00, 1.0000e+00, 2.0000e+00,  ..., 1.9700e+02, 1.9800e+02,
         1.9900e+02],
        [2.0000e+02, 2.0100e+02, 2.0200e+02,  ..., 3.9700e+02, 3.9800e+02,
         3.9900e+02],
        [4.0000e+02, 4.0100e+02, 4.0200e+02,  ..., 5.9700e+02, 5.9800e+02,
         5.9900e+02],
        ...,
        [8.0000e+02, 8.0100e+02, 8.0200e+02,  ..., 9.9700e+02, 9.9800e+02,
         9.9900e+02],
        [1.0000e+03, 1.0010e+03, 1.0020e+03,  ..., 1.1970e+03, 1.1980e+03,
         1.1990e+03],
        [1.2000e+03, 1.2010e+03, 1.2020e+03,  ..., 1.3970e+03, 1.3980e+03,
         1.3990e+03]]))");
}

TEST_CASE("an empty tensor prints what its elements cannot show") {
  CHECK(to_string(Tensor::empty({0}, kr::DType::float32)) == "tensor([])");
  CHECK(to_string(Tensor::empty({0}, kr::DType::boolean)) == "tensor([], dtype=torch.bool)");
  CHECK(to_string(Tensor::empty({0, 3}, kr::DType::int64)) ==
        "tensor([], size=(0, 3), dtype=torch.int64)");
}

TEST_CASE("the names of dimensions are printed") {
  const Tensor tensor = Tensor::of<float>({1, 2}, {1, 2});
  tensor.set_names({"N", ""});
  CHECK(to_string(tensor) == "tensor([[1., 2.]], names=('N', None))");
}

TEST_CASE("print options act as torch.set_printoptions does") {
  CHECK(to_string(counting<float>({6}, 1.0F / 3),
                  {.precision = 2, .threshold = 4, .edge_items = 1}) ==
        "tensor([0.00,  ..., 1.67])");
  CHECK(printed({1e-5, 1}, {.scientific = false}) == "tensor([0.0000, 1.0000])");
  CHECK(printed({1, 2, 3}, {.line_width = 30, .scientific = true}) ==
        "tensor([1.0000e+00,\n        2.0000e+00,\n        3.0000e+00])");
}

TEST_CASE("each part of a complex number has its own notation, as in PyTorch") {
  const kr::Tensor parts = kr::Tensor::of<float>({1, 2.5, -30, -4});
  CHECK(kr::to_string(kr::Tensor::over(parts.storage(), kr::DType::complex64, {2})) ==
        "tensor([  1.+2.5000j, -30.-4.0000j])");
}
