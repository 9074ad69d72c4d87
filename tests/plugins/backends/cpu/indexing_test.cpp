#include "samples.hpp"

namespace {

int64_t index_at(const Tensor& index, const Ints& at) {
  return static_cast<int64_t>(element(index, at));
}

Tensor indices(const Reals& values) { return tensor_of(values, DType::int64); }

}  // namespace

TEST_CASE("gather and index_select read any layout") {
  Samples samples(1);
  for (int i = 0; i < 80; ++i) {
    Ints sizes = samples.sizes(600);
    const Tensor x = samples.whole(sizes, kr::each_real_dtype[i % 10], 0, 99);
    const int64_t dim = samples.below(x.dim());
    sizes[dim] = i % 6;

    const Tensor picks = samples.whole({sizes[dim]}, DType::int64, 0, x.size(dim) - 1);
    check_elements(aten("index_select", x, dim, picks), tabulate(sizes, [&](Ints at) {
                     at[dim] = index_at(picks, {at[dim]});
                     return element(x, at);
                   }));

    const Tensor index = samples.whole(sizes, DType::int64, 0, x.size(dim) - 1);
    check_elements(aten("gather", x, dim - x.dim(), index), tabulate(sizes, [&](Ints at) {
                     at[dim] = index_at(index, at);
                     return element(x, at);
                   }));
  }
}

TEST_CASE("embedding gives a row for each index") {
  Samples samples(2);
  const Tensor table =
      tensor_of(elements(samples.whole({9, 1001}, DType::float32, 0, 999)), {9, 1001});
  for (const Ints& sizes : {Ints{}, Ints{3, 25}}) {
    const Tensor index = samples.whole(sizes, DType::int64, 0, 8);
    const Tensor out = aten("embedding", table, index);
    check_elements(
        out, tabulate(sizes_of(out), [&](const Ints& at) {
          return element(table, {index_at(index, Ints(at.begin(), at.end() - 1)), at.back()});
        }));
  }
}

TEST_CASE("at a repeated index, scatter keeps the last value and scatter_add sums them") {
  for (const DType dtype : {DType::float32, DType::bfloat16, DType::int8, DType::int64}) {
    const Tensor x = tensor_of({1, 2, 3, 4, 5, 6}, {2, 3}, dtype);
    const Tensor index = tensor_of({2, 2, 0, 1}, {2, 2}, DType::int64);
    const Tensor source = tensor_of({10, 20, 30, 40, 50, 60}, {2, 3}, dtype);
    check_elements(aten("scatter.src", x, 1, index, source), {1, 2, 20, 40, 50, 6});
    check_elements(aten("scatter_add", x, 1, index, source), {1, 2, 33, 44, 55, 6});
  }
}

TEST_CASE("index broadcasts its indices, which may count from the end") {
  Samples samples(3);
  const Tensor x = samples.whole({4, 5, 6}, DType::int16, 0, 999);
  const Tensor rows = samples.whole({3, 1}, DType::int64, -4, 3);
  const Tensor columns = samples.whole({2}, DType::int64, -6, 5);
  check_elements(aten("index.Tensor", x, std::vector<Tensor>{rows, {}, columns}),
                 tabulate({3, 2, 5}, [&](const Ints& at) {
                   return element(x, {(index_at(rows, {at[0], 0}) + 4) % 4, at[2],
                                      (index_at(columns, {at[1]}) + 6) % 6});
                 }));
}

TEST_CASE("index_put_ replaces or accumulates broadcast values") {
  const std::vector<Tensor> columns = {{}, indices({-1, 0, 2})};
  const Tensor values = tensor_of({10, 20, 30});
  check_elements(aten("index_put_", tensor_of(Reals(6, 1), {2, 3}), columns, values),
                 {20, 1, 30, 20, 1, 30});
  check_elements(aten("index_put_", tensor_of(Reals(6, 1), {2, 3}), columns, values, true),
                 {21, 1, 41, 21, 1, 41});
}

TEST_CASE("an index out of range is an error that names it, and nothing is written") {
  const Tensor x = tensor_of({1, 2, 3});
  const Tensor beyond = indices({0, 3});
  const Tensor values = tensor_of({7, 8});
  const Contains message("index 3 is out of range for dimension 0 of size 3");
  CHECK(error_of([&] { aten("gather", x, 0, beyond); }) == message);
  CHECK(error_of([&] { aten("index_select", x, 0, beyond); }) == message);
  CHECK(error_of([&] { aten("embedding", tensor_of({1, 2, 3}, {3, 1}), beyond); }) == message);
  CHECK(error_of([&] { aten("scatter.src", x, 0, beyond, values); }) == message);
  CHECK(error_of([&] { aten("scatter_add", x, 0, beyond, values); }) == message);
  CHECK(error_of([&] { aten("index.Tensor", x, std::vector{beyond}); }) == message);
  CHECK(error_of([&] { aten("index_put_", x, std::vector{beyond}, values); }) == message);
  CHECK(error_of([&] { aten("gather", x, 0, indices({-1})); }) ==
        Contains("index -1 is out of range"));
  check_elements(x, {1, 2, 3});
}

TEST_CASE("nonzero lists positions in row-major order") {
  const Tensor transposed =
      tensor_of({0, 5, not_a_number, -0.0, 0, -1}).restrided({2, 3}, {1, 2}, 0);
  const Tensor found = aten("nonzero", transposed);
  CHECK(sizes_of(found) == Ints{3, 2});
  check_elements(found, {0, 1, 1, 0, 1, 2});
  CHECK(sizes_of(aten("nonzero", tensor_of({0, 0}))) == Ints{0, 1});
  CHECK(sizes_of(aten("nonzero", tensor_of({3}, Ints{}))) == Ints{1, 0});
}
