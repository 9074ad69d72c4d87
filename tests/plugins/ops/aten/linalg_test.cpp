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

TEST_CASE("einsum takes diagonals, sums and products, in any order of its operands") {
  const kr::Tensor a = doubles({1, 2, 3, 4}, {2, 2});
  const kr::Tensor v = doubles({1, 10}, {2});
  CHECK(kr::einsum("ii", {a}).to_vector<double>() == Doubles{5});
  CHECK(kr::einsum("ji", {a}).to_vector<double>() == Doubles{1, 3, 2, 4});
  CHECK(kr::einsum("...j, j -> ...", {a, v}).to_vector<double>() == Doubles{21, 43});
  CHECK(kr::einsum("i,ij,j", {v, a, v}, {1, 2, 0, 1}).to_vector<double>() == Doubles{451});
  CHECK(kr::tensordot(a, v, {0}, {0}).to_vector<double>() == Doubles{31, 42});
}

TEST_CASE("einsum says what is wrong with an equation") {
  const kr::Tensor a = zeros({2, 3});
  CHECK(error_of([&] { kr::einsum("ij,jk", {a}); }) == Contains("for 2 operands, got 1"));
  CHECK(error_of([&] { kr::einsum("i", {a}); }) == Contains("do not fit"));
  CHECK(error_of([&] { kr::einsum("i1", {a}); }) == Contains("are letters"));
  CHECK(error_of([&] { kr::einsum("ii", {a}); }) == Contains("subscript i must have one size"));
  CHECK(error_of([&] { kr::einsum("ij->k", {a}); }) == Contains("subscript k"));
  CHECK(error_of([&] { kr::einsum("ij,jk", {a, a}); }) == Contains("does not broadcast"));
  CHECK(error_of([&] { kr::einsum("ij,ij", {a, a}, {0, 2}); }) == Contains("operands 0 and 2"));
}

TEST_CASE("distances are between rows, however many blocks they take") {
  const kr::Tensor points = doubles({0, 0, 3, 4, 3, 0}, {3, 2});
  CHECK(kr::pdist(points).to_vector<double>() == Doubles{5, 3, 4});
  CHECK(kr::cdist(points, doubles({0, 4}, {1, 2}), 2, 1).to_vector<double>() == Doubles{4, 3, 5});
  const kr::Tensor line = kr::unsqueeze(kr::arange(600.0), 1);
  CHECK(kr::equal(kr::cdist(line, line, 1), kr::abs(line - kr::t(line))));
  CHECK(error_of([&] { kr::cdist(points, points, -1); }) == Contains("got -1"));
}

TEST_CASE("products of vectors and of chains of matrices have their textbook values") {
  const kr::Tensor step = doubles({1, 1, 1, 0}, {2, 2});
  const kr::Tensor v = doubles({1, 10}, {2});
  CHECK(kr::matrix_power(step, 10).to_vector<double>() == Doubles{89, 55, 55, 34});
  CHECK(kr::linalg_multi_dot({step, step, v}).to_vector<double>() == Doubles{12, 11});
  CHECK(kr::matrix_exp(doubles({0, 8, 0, 0}, {2, 2})).to_vector<double>() == Doubles{1, 8, 0, 1});
  CHECK(kr::kron(v, doubles({1, 2}, {2})).to_vector<double>() == Doubles{1, 2, 10, 20});
  CHECK(kr::cross(doubles({1, 0, 0}, {3}), doubles({0, 2, 0}, {3})).to_vector<double>() ==
        Doubles{0, 0, 2});
  CHECK(error_of([&] { kr::linalg_cross(v, v); }) == Contains("must have the size 3"));
}
