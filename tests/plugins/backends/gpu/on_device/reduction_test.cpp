#include <keyrail/aten.hpp>

#include <cmath>

#include "agreement.hpp"

namespace {

using kr::DType;

// Short and long lines, few and many of them, whole vectors and not.
const std::vector<Ints> shapes = {{},        {1},       {3, 1, 5},  {6, 10, 16}, {301, 7},
                                  {8, 3000}, {5000, 8}, {2, 70001}, {3, 40, 200}};

template <class Body>
void for_each_line(DType dtype, const Body& body) {
  for (const Ints& sizes : shapes) {
    for (const Layout layout : {Layout::contiguous, Layout::shifted, Layout::transposed}) {
      const kr::Tensor x = sample(sizes, dtype, layout);
      for (int64_t dim = 0; dim < std::max<int64_t>(x.dim(), 1); ++dim) {
        body(x, dim);
      }
    }
  }
}

}  // namespace

TEST_CASE("reductions over one dimension agree with the cpu") {
  for (const DType dtype : kr::each_real_dtype) {
    for_each_line(dtype, [&](const kr::Tensor& x, int64_t dim) {
      agree(Within::summation, "sum.dim_IntList", {x, Ints{dim}, false, dtype});
      agree(Within::nothing, "amax", {x, Ints{dim}, true});
      agree(Within::nothing, "amin", {x, Ints{dim}});
      if (dtype != DType::boolean) {
        agree(Within::nothing, "argmax", {x, dim});
        agree(Within::nothing, "argmin", {x, dim, true});
      }
      if (kr::is_floating(dtype)) {
        agree(Within::summation, "mean.dim", {x, Ints{dim}});
      }
    });
  }
}

TEST_CASE("reductions over several dimensions agree with the cpu") {
  for (const DType dtype : numbers) {
    for (const Layout layout : layouts) {
      const kr::Tensor x = uniform({5, 12, 9, 40}, dtype, 0, 2, layout);
      for (const Ints& dims : std::vector<Ints>{{}, {0, 2}, {1, 3}, {-1, -2}, {0, 1, 2}}) {
        agree(Within::summation, "sum.dim_IntList", {x, dims});
        agree(Within::nothing, "amax", {x, dims});
      }
      agree(Within::nothing, "argmin", {x});
    }
    agree(Within::summation, "sum.dim_IntList", {kr::expand(sample({8}, dtype), {50, 8}), Ints{0}});
    agree(Within::summation, "sum.dim_IntList", {kr::expand(sample({8}, dtype), {50, 8}), Ints{1}});
  }
}

TEST_CASE("reductions of very many long lines agree with the cpu" * doctest::test_suite("large")) {
  const kr::Tensor x = kr::expand(sample({300, 1100}, DType::float32), {100, 300, 1100});
  agree(Within::summation, "sum.dim_IntList", {x, Ints{2}});
  agree(Within::nothing, "argmin", {x, 2});
}

TEST_CASE("reductions of nothing and of special values agree with the cpu") {
  for (const DType dtype : numbers) {
    for (const int64_t dim : {0, 1}) {
      agree(Within::nothing, "sum.dim_IntList", {sample({0, 4}, dtype), Ints{dim}});
      agree(Within::nothing, "prod.dim_int", {sample({0, 4}, dtype), dim});
      for (const Ints& sizes : std::vector<Ints>{{200, 4}, {4, 200}, {3, 20000}}) {
        const kr::Tensor x = special_sample(sizes, dtype);
        agree(Within::rounding, "amax", {x, Ints{dim}});
        agree(Within::rounding, "amin", {x, Ints{dim}});
        agree(Within::nothing, "argmax", {x, dim});
        agree(Within::nothing, "argmin", {x, dim});
      }
    }
  }
  agree(Within::nothing, "mean.dim", {sample({0, 4}, DType::float32), Ints{0}});
  agree(Within::nothing, "argmax", {kr::full({4, 64}, -INFINITY), 1});
}

TEST_CASE("running sums agree with the cpu") {
  for (const DType dtype : kr::each_real_dtype) {
    for_each_line(dtype, [&](const kr::Tensor& x, int64_t dim) {
      agree(Within::summation, "cumsum", {x, dim});
    });
    agree(Within::nothing, "cumsum", {sample({0, 3}, dtype), 1});
  }
  agree(Within::nothing, "cumsum", {sample({5000, 40}, DType::int8), 0, DType::int8});
}

TEST_CASE("a running sum of three levels agrees with the cpu" * doctest::test_suite("large")) {
  agree(Within::nothing, "cumsum", {sample({4'200'000}, DType::int64), 0});
}

TEST_CASE("sorts are stable, and put NaN last") {
  for (const DType dtype : kr::each_real_dtype) {
    for_each_line(dtype, [&](const kr::Tensor& x, int64_t dim) {
      agree(Within::nothing, "sort.stable", {x, true, dim, dim == 1});
    });
    for (const bool descending : {false, true}) {
      agree(Within::nothing, "sort.stable",
            {special_sample({3, 100}, dtype), true, -1, descending});
      agree(Within::nothing, "sort.stable", {sample({0, 2}, dtype), true, 0, descending});
    }
  }
}

TEST_CASE("topk agrees with the start of a stable sort") {
  for (const DType dtype : {DType::float32, DType::float16, DType::int64}) {
    for (const Ints& sizes :
         std::vector<Ints>{{1}, {5, 3}, {300, 9}, {0, 6}, {2, 1025}, {2, 5300}}) {
      const kr::Tensor x = sample(sizes, dtype);
      for (int64_t dim = 0; dim < x.dim(); ++dim) {
        const bool largest = dim == x.dim() - 1;
        const auto [values, positions] = kr::sort(x, dim, largest);
        for (const int64_t k :
             {int64_t{0}, std::min<int64_t>(x.size(dim), 1), x.size(dim) / 3, x.size(dim)}) {
          const auto [top, places] = kr::topk(x.to(device()), k, dim, largest);
          CHECK(difference(top, kr::narrow(values, dim, 0, k), Within::nothing) == "");
          CHECK(difference(places, kr::narrow(positions, dim, 0, k), Within::nothing) == "");
        }
      }
    }
  }
  const kr::Tensor x = kr::ones({4}, DType::float32, device());
  CHECK(error_of([&] { kr::topk(x, 5); }) == Contains("out of range"));
}
