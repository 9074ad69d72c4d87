#include <algorithm>
#include <numeric>

#include "samples.hpp"

namespace {

// For each result in row-major order, what `fold` makes of the elements that go into it.
Reals fold_over(const Tensor& x, const Ints& dims,
                const std::function<double(const Reals&)>& fold) {
  Ints kept = sizes_of(x);
  Ints reduced(kept.size(), 1);
  for (const int64_t d : dims) {
    std::swap(kept[d], reduced[d]);
  }
  return tabulate(kept, [&](const Ints& result) {
    Ints at = result;
    return fold(tabulate(reduced, [&](const Ints& within) {
      for (const int64_t d : dims) {
        at[d] = within[d];
      }
      return element(x, at);
    }));
  });
}

double sum_of(const Reals& values) { return std::accumulate(values.begin(), values.end(), 0.0); }
double product_of(const Reals& values) {
  return std::accumulate(values.begin(), values.end(), 1.0, std::multiplies());
}
double mean_of(const Reals& values) { return sum_of(values) / static_cast<double>(values.size()); }
double norm_of(const Reals& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}
double argmax_of(const Reals& values) {
  return static_cast<double>(std::max_element(values.begin(), values.end()) - values.begin());
}
double argmin_of(const Reals& values) {
  return static_cast<double>(std::min_element(values.begin(), values.end()) - values.begin());
}
double max_of(const Reals& values) { return *std::max_element(values.begin(), values.end()); }
double min_of(const Reals& values) { return *std::min_element(values.begin(), values.end()); }

Ints some_dims(Samples& samples, const Tensor& x) {
  Ints dims;
  const int64_t chosen = 1 + samples.below((1 << x.dim()) - 1);
  for (int64_t d = 0; d < x.dim(); ++d) {
    if ((chosen >> d & 1) != 0) {
      dims.push_back(d);
    }
  }
  return dims;
}

}  // namespace

TEST_CASE("sums, means and extremes take any dimensions of any layout") {
  Samples samples(1);
  for (int i = 0; i < 300; ++i) {
    const DType dtype = i % 2 == 0 ? DType::float32 : kr::each_real_dtype[samples.below(10)];
    const Tensor x = samples.whole(samples.sizes(i % 10 == 0 ? 20000 : 1500), dtype, -50, 50);
    const Ints dims = some_dims(samples, x);
    const bool keepdim = i % 3 == 0;
    INFO(kr::text(x, " by ", x.strides(), " over ", dims));
    check_elements(aten("sum.dim_IntList", x, dims, keepdim, dtype), fold_over(x, dims, sum_of));
    if (i % 4 < 2) {
      check_elements(aten("amax", x, dims, keepdim), fold_over(x, dims, max_of));
    } else {
      check_elements(aten("amin", x, dims, keepdim), fold_over(x, dims, min_of));
    }
    if (is_floating(dtype)) {
      check_elements(aten("mean.dim", x, dims, keepdim), fold_over(x, dims, mean_of),
                     tolerance_of(dtype));
    }
  }
}

TEST_CASE("folds that are long enough for threads to share lose no element") {
  Samples samples(2);
  for (const Ints& sizes : {Ints{70001, 1}, Ints{3001, 30}, Ints{3, 30001}}) {
    const Tensor x = samples.whole(sizes, DType::float32, -50, 50);
    for (const Ints& dims : {Ints{0}, Ints{0, 1}}) {
      check_elements(aten("sum.dim_IntList", x, dims), fold_over(x, dims, sum_of));
    }
  }
}

TEST_CASE("narrow and wide columns are folded whole, whatever the number of rows") {
  Samples samples(6);
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const Ints& sizes :
         {Ints{64, 2}, Ints{95, 3}, Ints{4133, 4}, Ints{70, 16}, Ints{67, 1030}}) {
      const Tensor x = tensor_of(elements(samples.whole(sizes, dtype, -20, 20)), sizes, dtype);
      INFO(kr::text(x));
      check_elements(aten("sum.dim_IntList", x, Ints{0}), fold_over(x, {0}, sum_of));
      check_elements(aten("amax", x, Ints{0}), fold_over(x, {0}, max_of));
      for (const int64_t dim : {0, 1}) {
        check_elements(aten("linalg_vector_norm", x, 2, Ints{dim}), fold_over(x, {dim}, norm_of),
                       tolerance_of(dtype));
      }
    }
  }
}

TEST_CASE("infinities of both signs are extremes, and no NaN") {
  Reals values(9000, 1);
  values[0] = values[2] = inf;
  std::fill_n(values.begin() + 16, 4000, -inf);
  check_elements(aten("amax", tensor_of(values)), {inf});
  check_elements(aten("amin", tensor_of(values)), {-inf});
}

TEST_CASE("a lone NaN is the extreme of a long line and of a column") {
  for (int64_t place = 0; place < 9009; place += 143) {
    Reals values(9009, 1);
    values[place] = not_a_number;
    check_elements(aten("amax", tensor_of(values)), {not_a_number});
    check_elements(aten("amin", tensor_of(values)), {not_a_number});
    const Tensor columns = tensor_of(values, {99, 91});
    CHECK(std::isnan(elements(aten("amax", columns, Ints{0}))[place % 91]));
  }
}

TEST_CASE("prod multiplies along a dimension") {
  Samples samples(3);
  for (const DType dtype : {DType::float32, DType::float64, DType::int64}) {
    const Tensor x = samples.whole({19, 21}, dtype, 1, 2);
    check_elements(aten("prod.dim_int", x, 0), fold_over(x, {0}, product_of));
    check_elements(aten("prod.dim_int", x, -1), fold_over(x, {1}, product_of));
  }
}

TEST_CASE("a sum of millions of elements is accurate along either dimension") {
  const int64_t count = 1 << 22;
  const Tensor tenth = tensor_of(Reals(16, 0.1));
  const double expected = stored_as(DType::float32, 0.1) * count;
  check_elements(aten("sum.dim_IntList", tenth.restrided({count}, {0}, 0), Ints{0}), {expected},
                 2e-6);
  check_elements(aten("sum.dim_IntList", tenth.restrided({count, 16}, {0, 1}, 0), Ints{0}),
                 Reals(16, expected), 2e-6);
}

TEST_CASE("a sum of thousands of like float64 terms is accurate") {
  const Tensor tenths = tensor_of(Reals(4096, 0.1), DType::float64);
  CHECK(std::abs(elements(aten("sum.dim_IntList", tenths, Ints{0}))[0] - 409.6) < 1e-12);
}

TEST_CASE("16-bit floats accumulate in float32") {
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    const Tensor ones = tensor_of(Reals(8192, 1), dtype);
    check_elements(aten("sum.dim_IntList", ones, std::nullopt), {8192});
    check_elements(aten("mean.dim", tensor_of(Reals(100, 60000), dtype), std::nullopt), {60000});
    CHECK(elements(aten("cumsum", ones, 0)).back() == 8192);
  }
}

TEST_CASE("folding nothing gives the identity, and a 0-d tensor gives itself") {
  const Tensor none = tensor_of({}, {2, 0});
  check_elements(aten("sum.dim_IntList", none, Ints{1}), {0, 0});
  check_elements(aten("prod.dim_int", none, 1), {1, 1});
  check_elements(aten("mean.dim", none, Ints{1}), {not_a_number, not_a_number});
  const Tensor single = tensor_of({7}, Ints{});
  check_elements(aten("sum.dim_IntList", single, Ints{-1}), {7});
  check_elements(aten("cumsum", single, 0), {7});
  check_elements(aten("argmax", single, 0), {0});
}

TEST_CASE("a NaN anywhere is the extreme") {
  for (const DType dtype : {DType::float32, DType::float64, DType::bfloat16}) {
    for (const int64_t place : {0, 15, 16, 200, 1299}) {
      Reals values(1300, inf);
      values[place] = values.back() = not_a_number;
      const Tensor x = tensor_of(values, dtype);
      check_elements(aten("amax", x), {not_a_number});
      check_elements(aten("amin", x), {not_a_number});
      check_elements(aten("argmax", x), {static_cast<double>(place)});
      check_elements(aten("argmin", x), {static_cast<double>(place)});
      CHECK(std::isnan(
          elements(aten("amin", tensor_of(values, {65, 20}, dtype), Ints{0}))[place % 20]));
    }
  }
}

TEST_CASE("argmax and argmin give the first of equals, in row-major order") {
  Samples samples(4);
  for (int i = 0; i < 60; ++i) {
    const Tensor x = samples.whole(samples.sizes(1000), kr::each_real_dtype[1 + i % 9], 0, 20);
    const int64_t dim = samples.below(x.dim());
    check_elements(aten("argmax", x, dim, i % 2 == 0), fold_over(x, {dim}, argmax_of));
    check_elements(aten("argmin", x, dim), fold_over(x, {dim}, argmin_of));
    check_elements(aten("argmax", x), {argmax_of(elements(x))});
  }
}

TEST_CASE("cumsum adds up what comes before along a dimension") {
  Samples samples(5);
  for (const DType dtype : kr::each_real_dtype) {
    const Tensor x = samples.whole({4, 9, 5}, dtype, 0, 9);
    const int64_t dim = samples.below(3);
    check_elements(aten("cumsum", x, dim), tabulate(sizes_of(x), [&](Ints at) {
                     double total = 0;
                     for (; at[dim] >= 0; --at[dim]) {
                       total += element(x, at);
                     }
                     return total;
                   }));
  }
}

TEST_CASE("sort is stable in both directions, and NaN is the greatest") {
  using Sorted = std::tuple<Tensor, Tensor>;
  for (const DType dtype : {DType::float32, DType::float64, DType::float16}) {
    const Tensor x = tensor_of({2, not_a_number, 0, -inf, -0.0, 2, inf, -3}, dtype);
    const Sorted rising = aten<Sorted>("sort.stable", x, true, 0, false);
    check_elements(std::get<0>(rising), {-inf, -3, 0, 0, 2, 2, inf, not_a_number});
    check_elements(std::get<1>(rising), {3, 7, 2, 4, 0, 5, 6, 1});
    check_elements(std::get<1>(aten<Sorted>("sort.stable", x, true, 0, true)),
                   {1, 6, 0, 5, 2, 4, 7, 3});
  }
  const Sorted columns =
      aten<Sorted>("sort.stable", tensor_of({3, -1, 1, 5, 2, -7}, {3, 2}, DType::int8), true, 0);
  check_elements(std::get<0>(columns), {1, -7, 2, -1, 3, 5});
  check_elements(std::get<1>(columns), {1, 2, 2, 0, 0, 1});
}
