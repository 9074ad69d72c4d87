// The meta device, on which only checks and shape rules run.
#include "examples.hpp"

namespace {

Tensor shape(kr::IntList sizes, DType dtype = DType::float32) {
  return kr::empty(sizes, dtype, "meta");
}

}  // namespace

TEST_CASE("meta gives sizes and dtypes, also of tensors that no memory could hold") {
  const kr::Scope strictly({.fallback = kr::Fallback::error});
  const Tensor huge = shape({1 << 24, 1 << 24});
  CHECK(kr::text(kr::softmax(kr::matmul(huge, huge), 1) > 0) == "bool[16777216, 16777216]@meta");
  CHECK(kr::text(kr::conv2d(shape({1, 3, 8, 8}), shape({4, 3, 3, 3}))) ==
        "float32[1, 4, 6, 6]@meta");
  CHECK(kr::text(kr::argmax(shape({2, 3}), 1)) == "int64[2]@meta");
  CHECK(kr::text(shape({2}, DType::int32) + kr::full({}, 0.5)) == "float32[2]@meta");
  CHECK(kr::text(kr::multinomial(shape({2, 5}), 3)) == "int64[2, 3]@meta");
}

TEST_CASE("meta keeps strides, views and the identity of what is written in place") {
  const Tensor x = kr::t(shape({2, 3}));
  CHECK(strides_of(kr::exp(x)) == Ints{1, 3});
  CHECK(kr::relu_(x).is(x));
  CHECK(shares_storage(kr::select(x, 0, 1), x));
}

TEST_CASE("meta writes one value under a mask, since the number of elements does not matter") {
  const Tensor x = shape({2, 3});
  CHECK(kr::index_put_(x, {x > 0}, kr::zeros({})).is(x));
  CHECK(error_of([&] { kr::index_put_(x, {kr::t(x) > 0}, shape({})); }) ==
        Contains("does not match the sizes"));
  CHECK(error_of([&] { kr::index_put_(x, {x > 0}, shape({4})); }) ==
        Contains("depend on the elements"));
}

TEST_CASE("meta refuses what the cpu refuses") {
  CHECK(error_of([] { kr::mm(shape({2, 3}), shape({4, 5})); }) == Contains("3 and 4 differ"));
  CHECK(error_of([] { kr::mm(shape({2, 3}), counting({3, 2})); }) == Contains("one device"));
}

TEST_CASE("whatever needs elements is an error on meta, even where falling back is allowed") {
  const kr::Scope quietly({.fallback = kr::Fallback::allow});
  CHECK(error_of([] { kr::nonzero(shape({2})); }) ==
        Contains("aten::nonzero: the sizes of its results depend on the elements"));
  CHECK(error_of([] { shape({}).item(); }) == Contains("tensors on meta have no elements"));
  CHECK(error_of([] { shape({2}).to(kr::Device()); }) == Contains("have no elements"));
}
