#include "examples.hpp"

#include <cmath>

TEST_CASE("a reduction takes one dimension, a list, or none for all") {
  const Tensor x = counting({2, 3});
  CHECK(floats_of(kr::sum(x)) == Floats{15});
  CHECK(floats_of(kr::sum(x, -1)) == Floats{3, 12});
  CHECK(sizes_of(kr::sum(x, {0, 1}, true)) == Ints{1, 1});
  CHECK(floats_of(kr::mean(x, 0)) == Floats{1.5, 2.5, 3.5});
  CHECK(floats_of(kr::var(x, 1)) == Floats{1, 1});
  CHECK(floats_of(kr::stddev(x, 0, 0)) == Floats{1.5, 1.5, 1.5});
  CHECK(ints_of(kr::argmax(x)) == Ints{5});
}

TEST_CASE("integers are summed in int64 unless a dtype is given") {
  const Tensor bytes = Tensor::of<uint8_t>({200, 100});
  CHECK(ints_of(kr::sum(bytes)) == Ints{300});
  CHECK(ints_of(kr::sum(bytes, DType::uint8)) == Ints{44});
  CHECK(error_of([&] { kr::cumsum(bytes, 0, DType::boolean); }) == Contains("for bool"));
  CHECK(error_of([&] { kr::mean(bytes); }) == Contains("not defined for uint8"));
}

TEST_CASE("no elements give the identity, where the reduction has one") {
  const Tensor none = counting({2, 0});
  CHECK(floats_of(kr::sum(none, 1)) == Floats{0, 0});
  CHECK(floats_of(kr::prod(none)) == Floats{1});
  CHECK(ints_of(kr::all(none, 1)) == Ints{1, 1});
  CHECK(ints_of(kr::any(none)) == Ints{0});
  CHECK(sizes_of(kr::amax(none, 0)) == Ints{0});
  CHECK(error_of([&] { kr::amax(none, 1); }) == Contains("dimension of size 0"));
  CHECK(error_of([&] { kr::argmin(none); }) == Contains("dimension of size 0"));
}

TEST_CASE("reductions refuse dimensions that are repeated or missing") {
  const Tensor x = counting({2, 3});
  CHECK(error_of([&] { kr::sum(x, {1, -1}); }) == Contains("more than once in [1, -1]"));
  CHECK(error_of([&] { kr::cumsum(x, 2); }) == Contains("dimension 2 is out of range"));
  CHECK(error_of([&] { kr::topk(x, 4); }) == Contains("k is 4"));
}

TEST_CASE("the derivative of a parabola and the integral of a line are exact on uneven steps") {
  const Tensor x = Tensor::of<float>({0, 1, 4, 5});
  CHECK(floats_of(kr::gradient(x * x, {x}, {0}, 2)[0]) == Floats{0, 2, 8, 10});
  CHECK(floats_of(kr::cumulative_trapezoid(2 * x, x)) == Floats{1, 16, 25});
  CHECK(error_of([&] { kr::trapezoid(x, counting({3})); }) == Contains("x must have the sizes"));
}

TEST_CASE("covariances are between rows, and a weight repeats an observation") {
  const Tensor x = Tensor::of<float>({0, 3, 6, 0}, {2, 2});
  CHECK(floats_of(kr::cov(x, 1, Tensor::of<int64_t>({2, 1}))) == Floats{3, -6, -6, 12});
  CHECK(error_of([&] { kr::cov(x, 1, Tensor::of<int64_t>({2, -1})); }) == Contains("got -1"));
}

TEST_CASE("the norms of a matrix sum its columns or its rows") {
  const Tensor x = Tensor::of<float>({1, -2, 3, 4}, {2, 2});
  CHECK(floats_of(kr::linalg_matrix_norm(x, 1)) == Floats{6});
  CHECK(floats_of(kr::linalg_matrix_norm(x, -INFINITY)) == Floats{3});
  CHECK(error_of([&] { kr::linalg_matrix_norm(x, 2); }) == Contains("singular values"));
}
