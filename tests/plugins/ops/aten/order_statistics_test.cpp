// Scans, ranks, searches, distinct elements and histograms.
#include "examples.hpp"

#include <cmath>

TEST_CASE("running products and extremes go along one dimension") {
  CHECK(floats_of(kr::cumprod(counting({2, 2}) + 1, 0)) == Floats{1, 2, 3, 8});
  const auto [values, positions] = kr::cummax(Tensor::of<int32_t>({2, 1, 2, 5}), 0);
  CHECK(ints_of(values) == Ints{2, 2, 2, 5});
  CHECK(ints_of(positions) == Ints{0, 0, 2, 3});
  CHECK(floats_of(kr::logcumsumexp(Tensor::of<float>({-INFINITY, -INFINITY, 900}), 0)) ==
        Floats{-INFINITY, -INFINITY, 900});
}

TEST_CASE("topk takes the earliest of equal elements, from short lines and from long ones") {
  const Tensor x = counting({100}) % 10;
  CHECK(ints_of(std::get<1>(kr::topk(x, 3))) == Ints{9, 19, 29});
  CHECK(ints_of(std::get<1>(kr::topk(kr::slice(x, 0, 0, 12), 3, 0, false))) == Ints{0, 10, 1});
  CHECK(sizes_of(std::get<0>(kr::topk(x, 0))) == Ints{0});
}

TEST_CASE("a median is the lower middle element, or NaN unless NaNs are skipped") {
  const Tensor x = Tensor::of<float>({4, NAN, 1, 3, 2});
  CHECK(floats_of(kr::nanmedian(x)) == Floats{2});
  CHECK(ints_of(std::get<1>(kr::median(x, 0))) == Ints{1});
  CHECK(ints_of(std::get<1>(kr::kthvalue(x, 3))) == Ints{3});
  CHECK(floats_of(kr::nanquantile(x, Tensor::of<float>({0.5, 1}))) == Floats{2.5, 4});
  CHECK(std::isnan(floats_of(kr::quantile(x, 0.5))[0]));
  CHECK(error_of([&] { kr::kthvalue(x, 6); }) == Contains("k is 6"));
  CHECK(error_of([&] { kr::quantile(x, 1.5); }) == Contains("got 1.5"));
}

TEST_CASE("the mode is the least of the most frequent elements") {
  const auto [value, position] = kr::mode(Tensor::of<int64_t>({7, 3, 7, 1, 3}));
  CHECK(ints_of(value) == Ints{3});
  CHECK(ints_of(position) == Ints{4});
}

TEST_CASE("a search gives the place before or after equal elements, and NaN goes last") {
  const Tensor sorted = Tensor::of<float>({1, 2, 2, 3, 5});
  const Tensor wanted = Tensor::of<float>({0, 2, 5, 9, NAN});
  CHECK(ints_of(kr::searchsorted(sorted, wanted)) == Ints{0, 1, 4, 5, 5});
  CHECK(ints_of(kr::bucketize(wanted, sorted, false, true)) == Ints{0, 3, 5, 5, 5});
  CHECK(ints_of(kr::isin(wanted, Tensor::of<float>({NAN, 9, NAN, 0}))) == Ints{1, 0, 0, 1, 0});
  CHECK(error_of([&] { kr::searchsorted(counting({2, 2}), wanted); }) == Contains("same sizes"));
}

TEST_CASE("unique gives the distinct elements or rows, where each went, and their counts") {
  const auto [values, inverse, counts] =
      kr::_unique2(Tensor::of<int64_t>({5, 2, 5, 5}, {2, 2}), true, true, true);
  CHECK(ints_of(values) == Ints{2, 5});
  CHECK(ints_of(inverse) == Ints{1, 0, 1, 1});
  CHECK(ints_of(counts) == Ints{1, 3});
  const Tensor rows = Tensor::of<int64_t>({1, 9, 0, 9, 1, 2, 0, 9}, {4, 2});
  CHECK(ints_of(std::get<0>(kr::unique_dim(rows, 0))) == Ints{0, 9, 1, 2, 1, 9});
  CHECK(ints_of(std::get<0>(kr::unique_consecutive(Tensor::of<int64_t>({4, 4, 1, 4})))) ==
        Ints{4, 1, 4});
}

TEST_CASE("histograms count the upper edge, and nothing outside their range") {
  const Tensor x = Tensor::of<float>({0, 1, 1.5, 4, 5, NAN});
  CHECK(floats_of(kr::histc(x, 4, 0, 4)) == Floats{1, 2, 0, 1});
  CHECK(floats_of(std::get<0>(kr::histogram(x, Tensor::of<float>({1, 2, 4})))) == Floats{2, 1});
  CHECK(ints_of(kr::bincount(Tensor::of<int32_t>({3, 0, 3}))) == Ints{1, 0, 0, 2});
  CHECK(error_of([&] { kr::histc(x); }) == Contains("must be finite"));
  CHECK(error_of([] { kr::bincount(Tensor::of<int32_t>({-2})); }) == Contains("value -2"));
}
