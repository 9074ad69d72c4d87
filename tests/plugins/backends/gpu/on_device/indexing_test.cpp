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
