// The in-place and out= forms, and copy_.
#include "examples.hpp"

TEST_CASE("an in-place form writes through a view and returns it") {
  const Tensor matrix = counting({2, 3});
  const Tensor column = kr::select(matrix, 1, 1);
  const uint64_t version = matrix.storage().version();
  CHECK(kr::add_(column, 10).is(column));
  CHECK(floats_of(matrix) == Floats{0, 11, 2, 3, 14, 5});
  CHECK(matrix.storage().version() > version);
}

TEST_CASE("compound assignment is seen by every holder") {
  const Tensor x = counting({3});
  const Tensor same = kr::alias(x);
  x += x;
  x -= 1;
  x *= 3;
  x /= 2;
  CHECK(floats_of(same) == Floats{-1.5, 1.5, 4.5});
}

TEST_CASE("an in-place result of another dtype is cast within its category or to a higher one") {
  const Tensor x = counting({3});
  kr::mul_(x, Tensor::of<double>({2, 2, 2}));
  CHECK(floats_of(x) == Floats{0, 2, 4});
  kr::gt_(x, 1);
  CHECK(floats_of(x) == Floats{0, 1, 1});
  CHECK(dtype_name(x) == "float32");
}

TEST_CASE("a refused in-place call leaves the elements alone") {
  const Tensor ints = Tensor::of<int64_t>({1, 2, 3});
  CHECK(error_of([&] { ints /= 2; }) == Contains("float32, which cannot be cast to the int64"));
  CHECK(error_of([&] { ints += kr::ones({2, 3}, DType::int64); }) == Contains("sizes [2, 3]"));
  CHECK(error_of([&] { kr::expand(ints, {2, 3}) += 1; }) == Contains("expanded view"));
  CHECK(error_of([&] { kr::slice(ints, 0, 1) += kr::slice(ints, 0, 0, 2); }) ==
        Contains("partly overlaps"));
  CHECK(ints_of(ints) == Ints{1, 2, 3});
  CHECK(error_of([&] { kr::add_(1, ints); }) == Contains("Tensor"));
}

TEST_CASE("a square matrix cannot take its own transpose in place") {
  const Tensor x = counting({2, 2});
  CHECK(error_of([&] { x += kr::t(x); }) == Contains("partly overlaps"));
  CHECK(error_of([&] { kr::copy_(x, kr::t(x)); }) == Contains("partly overlaps"));
}

TEST_CASE("views with gaps that overlap are read before they are written") {
  const Tensor x = counting({7});
  const Tensor later = kr::slice(x, 0, 2, 7, 2);
  const Tensor earlier = kr::slice(x, 0, 0, 5, 2);
  later += earlier;
  CHECK(floats_of(x) == Floats{0, 1, 2, 3, 6, 5, 10});
  kr::copy_(later, earlier);
  CHECK(floats_of(x) == Floats{0, 1, 0, 3, 2, 5, 6});
}

TEST_CASE("an operator that is not pointwise may write to its own input") {
  const Tensor x = counting({4});
  kr::cumsum_(x, 0);
  CHECK(floats_of(x) == Floats{0, 1, 3, 6});
}

TEST_CASE("cat refuses to write over one of its parts, as in PyTorch") {
  const Tensor x = counting({4});
  CHECK(error_of([&] {
          kr::cat_out(x, {kr::slice(x, 0, 2), kr::slice(x, 0, 0, 2)});
        }) == Contains("partly overlaps"));
  CHECK(error_of([&] { kr::cat_out(x, {x}); }) == Contains("also in the list of inputs"));
  CHECK(floats_of(x) == Floats{0, 1, 2, 3});
}

TEST_CASE("an out= form keeps the strides and dtype of an out that fits") {
  const Tensor base = kr::zeros({3, 2}, DType::float64);
  const Tensor out = kr::t(base);
  CHECK(kr::mul_out(out, counting({2, 3}), 2).is(out));
  CHECK(floats_of(base) == Floats{0, 6, 2, 8, 4, 10});
  CHECK(error_of([] { kr::exp_out(kr::zeros({2}, DType::int32), counting({2})); }) ==
        Contains("cannot be cast"));
}

TEST_CASE("an out of other sizes is resized, with a warning unless it is empty") {
  const Warnings warnings;
  const Tensor values = kr::empty({0});
  const Tensor indices = kr::empty({0}, DType::int64);
  kr::max_out(values, indices, counting({2, 3}), 1);
  CHECK(floats_of(values) == Floats{2, 5});
  CHECK(ints_of(indices) == Ints{2, 2});
  CHECK(warnings.texts.empty());

  kr::neg_out(values, counting({3}));
  CHECK(floats_of(values) == Floats{0, -1, -2});
  REQUIRE(warnings.texts.size() == 1);
  CHECK(warnings.texts[0] == Contains("[2] was resized to [3]"));
}

TEST_CASE("copy_ broadcasts and converts the source, but never the target") {
  const Tensor target = kr::zeros({2, 2}, DType::int32);
  kr::copy_(target, Tensor::of<float>({1.5, -2.5}));
  CHECK(ints_of(target) == Ints{1, -2, 1, -2});
  CHECK(ints_of(kr::copy_(target, target)) == Ints{1, -2, 1, -2});
  CHECK(error_of([&] { kr::copy_(counting({2}), target); }) == Contains("does not broadcast"));
}

TEST_CASE("windows that overlap cannot be written, and those that do not can") {
  const Tensor x = counting({6});
  CHECK(error_of([&] { kr::unfold(x, 0, 3, 2) += 1; }) == Contains("dimensions 0 and 1 overlap"));
  CHECK(error_of([&] { kr::copy_(kr::unfold(x, 0, 2, 1), kr::ones({2})); }) == Contains("overlap"));
  // No two of its dimensions meet, but 3 is both 3 and 2 + 1.
  CHECK(error_of([&] {
          kr::as_strided(counting({7}), {2, 2, 2}, {3, 2, 1}) += 1;
        }) == Contains("more elements than its memory holds"));
  CHECK(floats_of(x) == Floats{0, 1, 2, 3, 4, 5});
  kr::unfold(x, 0, 2, 3) += 10;
  CHECK(floats_of(x) == Floats{10, 11, 2, 13, 14, 5});
  // Positions 0, 2 and 3, 5 interleave with no element in common.
  kr::as_strided(x, {2, 2}, {3, 2}) += 10;
  CHECK(floats_of(x) == Floats{20, 11, 12, 23, 14, 15});
}

TEST_CASE("values written over the indices of sort are not then followed as indices") {
  constexpr int64_t far = int64_t{1} << 44;
  const Tensor both = kr::zeros({4}, DType::int64);
  const Tensor x = Tensor::of<int64_t>({3 * far, far, 2 * far});
  kr::Operator("aten::sort.values")
      .call<std::tuple<Tensor, Tensor>>(x, 0, false, kr::slice(both, 0, 1),
                                        kr::slice(both, 0, 0, 3));
  CHECK(ints_of(both) == Ints{1, 2, 0, 3 * far});
}

TEST_CASE("any byte but 0 in a bool is true") {
  const Tensor odd = kr::view(Tensor::of<uint8_t>({2, 0, 254}), DType::boolean);
  CHECK(kr::select(odd, 0, 0).item().to<int64_t>() == 1);
  const Tensor index = Tensor::of<int64_t>({0, 1, 2});
  const Tensor both = kr::scatter_reduce(kr::ones_like(odd), 0, index, odd, "amin");
  CHECK(ints_of(kr::view(both, DType::uint8)) == Ints{1, 0, 1});
}
