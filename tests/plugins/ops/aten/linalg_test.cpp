#include "support/checks.hpp"

#include <keyrail/aten.hpp>

#include <cmath>

namespace {

using Doubles = std::vector<double>;
using kr::zeros;

kr::Tensor doubles(kr::List<double> values, kr::IntList sizes) {
  return kr::Tensor::of<double>(values, sizes);
}

}  // namespace

TEST_CASE("linear multiplies by the transposed weight and adds the bias") {
  const kr::Tensor result =
      linear(doubles({1, 2, 3, 4}, {2, 1, 2}), doubles({1, 0, 1, 1, 0, -1}, {3, 2}),
             doubles({10, 20, 30}, {3}));
  CHECK(sizes_of(result) == Ints{2, 1, 3});
  CHECK(result.to_vector<double>() == Doubles{11, 23, 28, 13, 27, 26});
}

TEST_CASE("addmm ignores even a NaN when beta is 0") {
  const kr::Tensor result =
      addmm(doubles({NAN}, {1}), doubles({1, 2}, {1, 2}), doubles({3, 4}, {2, 1}), 0, 2);
  CHECK(result.to_vector<double>() == Doubles{22});
}

TEST_CASE("matmul broadcasts batches and drops the dimension of a vector") {
  CHECK(sizes_of(matmul(zeros({2, 1, 3, 4}), zeros({5, 4, 6}))) == Ints{2, 5, 3, 6});
  CHECK(sizes_of(matmul(zeros({4}), zeros({5, 4, 6}))) == Ints{5, 6});
  CHECK(sizes_of(matmul(zeros({5, 6, 4}), zeros({4}))) == Ints{5, 6});
  CHECK(matmul(zeros({4}), zeros({4})).dim() == 0);
}

TEST_CASE("a product of unfit operands fails and shows them") {
  const kr::Tensor a = zeros({2, 3});
  const kr::Tensor b = zeros({3, 4});
  CHECK(error_of([&] { mm(a, a); }) == Contains("float32[2, 3]: the inner sizes 3 and 2 differ"));
  CHECK(error_of([&] { mm(a, b.to(kr::DType::float64)); }) == Contains("must have one dtype"));
  CHECK(error_of([&] { mm(a, zeros({3})); }) == Contains("must be 2-d, got float32[3]"));
  CHECK(error_of([] { bmm(zeros({2, 1, 3}), zeros({1, 3, 4})); }) == Contains("[2, 3, 4]"));
  CHECK(error_of([&] { addmm(zeros({3}), a, b); }) == Contains("broadcast to the sizes [2, 4]"));
  CHECK(error_of([&] { matmul(a, zeros({})); }) == Contains("at least 1-d"));
  CHECK(error_of([&] { linear(a, b); }) == Contains("the inner sizes 3 and 4 differ"));
  CHECK(error_of([&] { linear(a, a, zeros({3})); }) == Contains("bias must broadcast"));
  CHECK(error_of([] { dot(zeros({1}), zeros({3})); }) == Contains("the inner sizes 1 and 3"));
}
