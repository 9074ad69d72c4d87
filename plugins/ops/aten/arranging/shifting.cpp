// Operators that move elements along a dimension.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

Tensor flip(const Tensor& x, IntList dims) {
  dim_mask(dims, x.dim());
  Tensor result = x;
  for (const int64_t dim : dims) {
    if (x.size(dim) > 1) {
      result = index_select(result, dim, arange(x.size(dim) - 1, -1, -1, DType::int64, x.device()));
    }
  }
  return result.is(x) ? clone(x) : result;
}

template <int64_t dim>
Tensor flip_along(const Tensor& x) {
  require_rank("self", x, dim + 1, KR_MAX_DIMS);
  return keyrail::flip(x, {dim});
}

// Each quarter turn takes the first dimension towards the second.
Tensor rotate(const Tensor& x, int64_t turns, IntList dims) {
  const auto is_dim = [&](int64_t dim) { return dim >= -x.dim() && dim < x.dim(); };
  if (dims.size() != 2 || !is_dim(dims[0]) || !is_dim(dims[1])) {
    fail(ErrorKind::value, "expected two dimensions of ", x, " to turn in, got ", dims);
  }
  dim_mask(dims, x.dim());
  const int64_t quarters = (turns % 4 + 4) % 4;
  if (quarters % 2 == 0) {
    return keyrail::flip(x, dims.first(quarters));
  }
  return transpose(keyrail::flip(x, {dims[quarters == 1 ? 1 : 0]}), dims[0], dims[1]);
}

Tensor roll_along(const Tensor& x, int64_t shift, int64_t dim) {
  const int64_t size = x.size(existing_dim(x, dim));
  const int64_t split = size == 0 ? 0 : (size - shift % size) % size;
  return cat({slice(x, dim, split), slice(x, dim, 0, split)}, dim);
}

Tensor roll(const Tensor& x, IntList shifts, IntList dims) {
  if (dims.empty() && shifts.size() == 1) {
    return view(roll_along(flatten(x), shifts[0], 0), x.sizes());
  }
  if (shifts.empty() || shifts.size() != dims.size()) {
    fail(ErrorKind::value, "expected a shift for each dimension in ", dims, ", got ", shifts);
  }
  Tensor result = x;
  for (size_t i = 0; i < dims.size(); ++i) {
    result = roll_along(result, shifts[i], dims[i]);
  }
  return result;
}

Tensor diff(const Tensor& x, int64_t order, int64_t dim, const Tensor& prepend,
            const Tensor& append) {
  existing_dim(x, dim);
  if (order < 0) {
    fail(ErrorKind::value, "the order cannot be negative, got ", order);
  }
  if (order == 0) {
    return clone(x);
  }
  Tensor result = prepend ? cat({prepend, x}, dim) : x;
  result = append ? cat({result, append}, dim) : result;
  const int64_t passes = std::clamp<int64_t>(result.size(dim), 1, order);
  for (int64_t pass = 0; pass < passes; ++pass) {
    const Tensor later = slice(result, dim, 1);
    const Tensor earlier = slice(result, dim, 0, -1);
    result = result.dtype() == DType::boolean ? later ^ earlier : later - earlier;
  }
  return result;
}

}  // namespace

void declare_shifting(Declarations& ops) {
  ops.composite("flip(Tensor self, int[] dims) -> Tensor", flip).with_out("out");
  ops.composite("flipud(Tensor self) -> Tensor", flip_along<0>);
  ops.composite("fliplr(Tensor self) -> Tensor", flip_along<1>);
  ops.composite("rot90(Tensor self, int k=1, int[] dims=[0, 1]) -> Tensor", rotate);
  ops.composite("roll(Tensor self, SymInt[1] shifts, int[1] dims=[]) -> Tensor", roll);
  ops.composite(
         "diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, Tensor? append=None) -> "
         "Tensor",
         diff)
      .with_out("out");
}

}  // namespace keyrail::aten
