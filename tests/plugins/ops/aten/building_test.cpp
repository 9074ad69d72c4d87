// Tensors that are stacked, split, resized or built round a diagonal.
#include "examples.hpp"

TEST_CASE("stacks and splits choose their axis from the number of dimensions") {
  const Tensor x = counting({2});
  CHECK(sizes_of(kr::atleast_3d(x)) == Ints{1, 2, 1});
  CHECK(floats_of(kr::column_stack({x, x + 2})) == Floats{0, 2, 1, 3});
  CHECK(sizes_of(kr::dstack({x, x, x})) == Ints{1, 2, 3});
  CHECK(floats_of(kr::hsplit(counting({2, 2}), 2)[1]) == Floats{1, 3});
  CHECK(error_of([&] { kr::hsplit(x, 3); }) == Contains("3 equal sections"));
  CHECK(error_of([&] { kr::vsplit(x, 1); }) == Contains("at least 2-d"));
}

TEST_CASE("grids vary each axis along a dimension of its own") {
  CHECK(sizes_of(kr::meshgrid({counting({2}), counting({3})}, "xy")[0]) == Ints{3, 2});
  CHECK(floats_of(kr::cartesian_prod({counting({2}), counting({2})})) ==
        Floats{0, 0, 0, 1, 1, 0, 1, 1});
  CHECK(floats_of(kr::rot90(counting({2, 2}))) == Floats{1, 3, 0, 2});
  CHECK(floats_of(kr::logspace(0, 3, 4, 2.0)) == Floats{1, 2, 4, 8});
}

TEST_CASE("diagonals are surrounded by zeroes") {
  const Tensor x = counting({2}) + 1;
  CHECK(floats_of(kr::diag(x, 1)) == Floats{0, 1, 0, 0, 0, 2, 0, 0, 0});
  CHECK(floats_of(kr::block_diag({x, kr::full({}, 3)})) == Floats{1, 2, 0, 0, 0, 3});
  CHECK(ints_of(kr::triu_indices(2, 3, 1)) == Ints{0, 0, 1, 1, 2, 2});
  CHECK(error_of([&] { kr::diag(x, INT64_MIN); }) == Contains("cannot be diagonal"));
}

TEST_CASE("resize_ keeps the elements in storage order, and the storage while that is enough") {
  const Tensor x = counting({2, 3});
  const Tensor before = kr::alias(x);
  CHECK(floats_of(kr::resize_(x, {2, 2})) == Floats{0, 1, 2, 3});
  CHECK(shares_storage(x, before));
  CHECK(floats_of(kr::slice(kr::resize_(x, {100}), 0, 0, 6)) == Floats{0, 1, 2, 3, 4, 5});
  CHECK(error_of([&] { kr::resize_(x, {-1}); }) == Contains("-1"));
  CHECK(sizes_of(x) == Ints{100});
}

TEST_CASE("as_strided_scatter measures its region in the storage, and writes to a copy") {
  const Tensor all = counting({6});
  CHECK(floats_of(kr::as_strided_scatter(kr::slice(all, 0, 2), kr::zeros({2}), {2}, {2}, 3)) ==
        Floats{2, 0, 4, 0});
  CHECK(floats_of(all) == Floats{0, 1, 2, 3, 4, 5});
}

TEST_CASE("sym_is_contiguous knows the memory formats") {
  const Tensor images = kr::permute(counting({1, 2, 2, 3}), {0, 3, 1, 2});
  CHECK_FALSE(kr::sym_is_contiguous(images));
  CHECK(kr::sym_is_contiguous(images, kr::MemoryFormat::channels_last));
  CHECK_FALSE(kr::sym_is_contiguous(counting({2}), kr::MemoryFormat::channels_last));
}

TEST_CASE("factories and the copies of views have out= forms") {
  CHECK(ints_of(kr::arange_out(kr::empty({0}, DType::int8), 3)) == Ints{0, 1, 2});
  const std::vector rows = {kr::empty({2}), kr::empty({0})};
  kr::Operator("aten::unbind_copy.int_out").call<void>(counting({2, 2}), 0, kr::TensorList(rows));
  CHECK(floats_of(kr::cat(rows)) == Floats{0, 1, 2, 3});
}

TEST_CASE("sizes that overflow, or that no memory holds, are errors that name them") {
  constexpr int64_t big = int64_t{1} << 40;
  const Tensor x = counting({2});
  const auto check_named = [](const doctest::String& error, const char* op) {
    CHECK(error == Contains(op));
    CHECK(error == Contains("1099511627776"));
  };
  check_named(error_of([] { kr::zeros({big, big}); }), "aten::empty");
  check_named(error_of([] { kr::rand({big, big}); }), "aten::rand");
  check_named(error_of([&] { kr::resize_(x, {big, big}); }), "aten::resize_");
  check_named(error_of([&] { kr::expand(x, {big, big, 2}); }), "aten::expand");
  check_named(error_of([&] { kr::as_strided(x, {big}, {big}); }), "aten::as_strided");
  CHECK(error_of([] { kr::empty({big, 1 << 8}, DType::uint8); }) == Contains("out of memory"));
}

TEST_CASE("nothing writes to read-only memory") {
  static std::array<float, 2> elements = {1, 2};
  const auto storage =
      kr::Storage::wrap({}, elements.data(), sizeof(elements), KR_STORAGE_READ_ONLY, nullptr);
  const Tensor x = Tensor::over(storage, DType::float32, {2});
  CHECK(error_of([&] { kr::uniform_(x); }) == Contains("read-only"));
  CHECK(error_of([&] { kr::zeros_out(x, {2}); }) == Contains("read-only"));
  CHECK(error_of([&] { kr::zero_(kr::view_as_complex(x)); }) == Contains("read-only"));
  CHECK(floats_of(x) == Floats{1, 2});
}
