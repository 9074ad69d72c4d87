#include <keyrail/aten.hpp>

#include "agreement.hpp"

namespace {

using kr::DType;

kr::Tensor indices(kr::IntList sizes, int64_t low, int64_t high,
                   Layout layout = Layout::contiguous) {
  return uniform(sizes, DType::int64, static_cast<double>(low), static_cast<double>(high), layout);
}

kr::Value list(kr::TensorList tensors) { return tensors; }

// Sums of these are exact in any order, even in bfloat16.
kr::Tensor whole_numbers(kr::IntList sizes, DType dtype, Layout layout = Layout::contiguous) {
  return indices(sizes, 0, 3, layout).to(dtype);
}

}  // namespace

TEST_CASE("reading at indices agrees with the cpu") {
  for (const DType dtype : kr::each_real_dtype) {
    for (const Layout layout : layouts) {
      const kr::Tensor x = sample({6, 9, 32}, dtype, layout);
      for (const int64_t dim : {0, 1, -1}) {
        agree(Within::nothing, "gather", {x, dim, indices({5, 9, 20}, 0, 6, layout)});
        agree(Within::nothing, "index_select", {x, dim, indices({11}, 0, 6, layout)});
        agree(Within::nothing, "index_select", {x, dim, indices({0}, 0, 6)});
      }
      agree(Within::nothing, "embedding",
            {sample({50, 48}, dtype, layout), indices({3, 7}, 0, 50, layout)});

      const kr::Tensor column = indices({4, 1}, -6, 6);
      const kr::Tensor row = indices({5}, -6, 6, layout);
      agree(Within::nothing, "index.Tensor", {x, list({column})});
      agree(Within::nothing, "index.Tensor", {x, list({column, row})});
      agree(Within::nothing, "index.Tensor", {x, list({column, {}, row})});
      agree(Within::nothing, "index.Tensor", {x, list({{}, sample({9}, DType::boolean)})});
    }
  }
}

TEST_CASE("writing at distinct indices agrees with the cpu") {
  const kr::Tensor order = std::get<1>(kr::sort(sample({7, 12}, DType::float32), 1));
  const kr::Tensor rows = kr::Tensor::of<int64_t>({4, -1, 0});
  for (const DType dtype : kr::each_real_dtype) {
    for (const Layout layout : layouts) {
      const kr::Tensor x = sample({7, 12}, dtype, layout);
      agree(Within::nothing, "scatter.src",
            {x, 1, kr::slice(order, 1, 0, 5), sample({7, 8}, dtype, layout)});
      agree(Within::nothing, "index_put_", {x, list({rows}), sample({12}, dtype)});
      agree(Within::nothing, "index_put_", {x, list({{}, rows}), sample({7, 3}, dtype, layout)});
      agree(Within::nothing, "index_put_", {x, list({rows, rows}), sample({}, dtype)});
    }
  }
}

TEST_CASE("adding at repeated indices loses no term") {
  for (const DType dtype : kr::each_real_dtype) {
    for (const Layout layout : layouts) {
      const kr::Tensor x = whole_numbers({5, 7}, dtype, layout);
      agree(Within::nothing, "scatter_add",
            {x, 0, indices({100, 7}, 0, 5), whole_numbers({100, 7}, dtype, layout)});
      agree(Within::nothing, "index_put_",
            {x, list({indices({300}, -5, 5), indices({300}, -7, 7)}), whole_numbers({300}, dtype),
             true});
    }
  }
}
