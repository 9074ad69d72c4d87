// Products that are written with pointwise arithmetic: outer, cross and Kronecker.
#include "declarations.hpp"
#include "rules/conforming.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

Tensor outer_product(const Tensor& left, const Tensor& right) {
  require_rank("the first vector", left, 1);
  require_rank("the second vector", right, 1);
  return unsqueeze(left, 1) * right;
}

void check_factor(std::string_view name, Scalar factor, DType dtype) {
  if (factor.is_bool() ? dtype != DType::boolean : factor.is_floating() && !is_floating(dtype)) {
    fail(ErrorKind::type, name, " cannot be ", factor, " when the result is ", dtype);
  }
}

// With a beta of 0, not even a NaN in `self` reaches the result.
Tensor added_outer_product(const Tensor& self, const Tensor& left, const Tensor& right, Scalar beta,
                           Scalar alpha) {
  const DType dtype = promote_types(self.dtype(), promote_types(left.dtype(), right.dtype()));
  check_factor("beta", beta, dtype);
  check_factor("alpha", alpha, dtype);
  const Tensor term = outer(left.to(dtype) * cast_number(alpha, dtype), right.to(dtype));
  require_broadcast_to("self", self, term.sizes());
  return beta.to<double>() == 0 ? term : self.to(dtype) * cast_number(beta, dtype) + term;
}

Tensor dot_along(const Tensor& x, const Tensor& y, int64_t dim) {
  require_floating("x", x);
  require_same_dtype("y", y, "x", x);
  return sum(x * y, dim);
}

Tensor cross_along(const Tensor& x, const Tensor& y, int64_t dim) {
  require_rank("other", y, x.dim());
  require_same_dtype("other", y, "self", x);
  if (x.size(dim) != 3 || y.size(dim) != 3) {
    fail(ErrorKind::value, "dimension ", dim, " must have the size 3, got ", x, " and ", y);
  }
  return roll(x, -1, dim) * roll(y, 1, dim) - roll(x, 1, dim) * roll(y, -1, dim);
}

Tensor cross_along_first_triple(const Tensor& x, const Tensor& y, std::optional<int64_t> dim) {
  const IntList sizes = x.sizes();
  const int64_t triple = std::find(sizes.begin(), sizes.end(), 3) - sizes.begin();
  if (!dim && triple == x.dim()) {
    fail(ErrorKind::value, "no dimension of ", x, " has the size 3");
  }
  return linalg_cross(x, y, dim.value_or(triple));
}

// The dimensions of the two alternate, and each pair becomes one.
Tensor kronecker_product(const Tensor& left, const Tensor& right) {
  Dims left_sizes;
  Dims right_sizes;
  Dims sizes;
  for (int64_t d = -std::max(left.dim(), right.dim()); d < 0; ++d) {
    const int64_t blocks = -d <= left.dim() ? left.size(d) : 1;
    const int64_t block_size = -d <= right.dim() ? right.size(d) : 1;
    left_sizes.push_back(blocks);
    left_sizes.push_back(1);
    right_sizes.push_back(1);
    right_sizes.push_back(block_size);
    sizes.push_back(product({blocks, block_size}));
  }
  return reshape(reshape(left, left_sizes) * reshape(right, right_sizes), sizes);
}

Tensor sum_of_diagonal(const Tensor& x) {
  require_rank("self", x, 2);
  return sum(diagonal(x));
}

// The powers from 0 upwards, along a new last dimension.
Tensor powers_of(const Tensor& x, std::optional<int64_t> given) {
  const int64_t count = given.value_or(x.size(-1));
  if (count < 0) {
    fail(ErrorKind::value, "N cannot be negative, got ", count);
  }
  const Tensor is_first = arange(count, DType::int64, x.device()) == 0;
  return cumprod(where(is_first, 1, unsqueeze(with_a_dimension(x), -1)), -1);
}

Tensor vandermonde(const Tensor& x, std::optional<int64_t> count, bool increasing) {
  require_rank("x", x, 1);
  return increasing ? powers_of(x, count) : flip(powers_of(x, count), {1});
}

}  // namespace

void declare_vectors(Declarations& ops) {
  ops.composite("outer(Tensor self, Tensor vec2) -> Tensor", outer_product).with_out("out");
  ops.alias("ger(Tensor self, Tensor vec2) -> Tensor", "outer").with_out("out");
  ops.composite(
         "addr(Tensor self, Tensor vec1, Tensor vec2, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
         added_outer_product)
      .with_inplace()
      .with_out("out");
  ops.composite("linalg_vecdot(Tensor x, Tensor y, *, int dim=-1) -> Tensor", dot_along)
      .with_out("out");
  ops.composite("linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor", cross_along)
      .with_out("out");
  ops.composite("cross(Tensor self, Tensor other, int? dim=None) -> Tensor",
                cross_along_first_triple)
      .with_out("out");
  ops.composite("kron(Tensor self, Tensor other) -> Tensor", kronecker_product).with_out("out");
  ops.composite("trace(Tensor self) -> Tensor", sum_of_diagonal);
  ops.composite("linalg_vander(Tensor x, *, SymInt? N=None) -> Tensor", powers_of);
  ops.composite("vander(Tensor x, int? N=None, bool increasing=False) -> Tensor", vandermonde);
}

}  // namespace keyrail::aten
