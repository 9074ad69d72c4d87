// Matrix products. Every one of them comes down to bmm.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "rules/promotion.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

// Multiplies the last dimension of `left` with the dimension `inner` of `right`.
void check_product(const Tensor& left, const Tensor& right, int64_t inner) {
  if (left.dtype() != right.dtype() || left.dtype() == DType::boolean) {
    fail(ErrorKind::type, "cannot multiply ", left, " by ", right,
         ": they must have one dtype, and not bool");
  }
  if (left.size(-1) != right.size(inner)) {
    fail(ErrorKind::value, "cannot multiply ", left, " by ", right, ": the inner sizes ",
         left.size(-1), " and ", right.size(inner), " differ");
  }
}

Dims bmm_sizes(const Tensor& left, const Tensor& right) {
  require_rank("the first batch of matrices", left, 3);
  require_rank("the second batch of matrices", right, 3);
  check_product(left, right, 1);
  require_sizes("the second batch of matrices", right,
                {left.size(0), right.size(1), right.size(2)});
  return {left.size(0), left.size(1), right.size(2)};
}

Dims mm_sizes(const Tensor& left, const Tensor& right) {
  require_rank("the first matrix", left, 2);
  require_rank("the second matrix", right, 2);
  check_product(left, right, 0);
  return {left.size(0), right.size(1)};
}

Dims mv_sizes(const Tensor& matrix, const Tensor& vector) {
  require_rank("the matrix", matrix, 2);
  require_rank("the vector", vector, 1);
  check_product(matrix, vector, 0);
  return {matrix.size(0)};
}

Dims summed_bmm_sizes(const Tensor& left, const Tensor& right) {
  Dims sizes = bmm_sizes(left, right);
  sizes.erase(0);
  return sizes;
}

void bmm_shape(Shapes& out, const Tensor& left, const Tensor& right) {
  out.add(bmm_sizes(left, right), left.dtype());
}

void mm_shape(Shapes& out, const Tensor& left, const Tensor& right) {
  out.add(mm_sizes(left, right), left.dtype());
}

Tensor mm_by_bmm(const Tensor& left, const Tensor& right) {
  return squeeze(bmm(unsqueeze(left, 0), unsqueeze(right, 0)), 0);
}

// ---- With a term added ----

template <auto product_sizes>
void added_product_shape(Shapes& out, const Tensor& self, const Tensor& left, const Tensor& right,
                         Scalar beta, Scalar alpha) {
  const Dims sizes = product_sizes(left, right);
  require_same_dtype("self", self, "the matrices", left);
  require_broadcast_to("self", self, sizes);
  if (!is_floating(self.dtype()) && (beta.is_floating() || alpha.is_floating())) {
    fail(ErrorKind::type, "beta and alpha must be integers for ", self, ", got ", beta, " and ",
         alpha);
  }
  out.add(sizes, self.dtype());
}

Tensor times(const Tensor& x, Scalar factor) { return factor.to<double>() == 1 ? x : x * factor; }

// With a beta of 0, not even a NaN in `self` reaches the result.
Tensor added_product(const Tensor& self, const Tensor& left, const Tensor& right, Scalar beta,
                     Scalar alpha) {
  const Tensor term = times(matmul(widened(left), widened(right)), alpha);
  return (beta.to<double>() == 0 ? term : term + times(widened(self), beta)).to(self.dtype());
}

// A sum of products is one product of the matrices laid side by side.
Tensor added_products(const Tensor& self, const Tensor& left, const Tensor& right, Scalar beta,
                      Scalar alpha) {
  return addmm(self, flatten(transpose(left, 0, 1), 1), flatten(right, 0, 1), beta, alpha);
}

// ---- Of any rank ----

IntList batch_sizes(const Tensor& matrices) { return matrices.sizes().first(matrices.dim() - 2); }

// The leading dimensions, as one.
Tensor as_rows(const Tensor& x) {
  return x.dim() == 2 ? x : reshape(x, {product(x.sizes().first(x.dim() - 1)), x.size(-1)});
}

Tensor as_batch(const Tensor& matrices, IntList batch) {
  Dims sizes = batch;
  sizes.push_back(matrices.size(-2));
  sizes.push_back(matrices.size(-1));
  return reshape(expand(matrices, sizes), {product(batch), matrices.size(-2), matrices.size(-1)});
}

Tensor matmul_by_rank(const Tensor& left, const Tensor& right) {
  require_rank("self", left, 1, KR_MAX_DIMS);
  require_rank("other", right, 1, KR_MAX_DIMS);
  check_product(left, right, right.dim() == 1 ? 0 : -2);
  if (left.dim() == 2 && right.dim() == 2) {
    return mm(left, right);
  }

  const Tensor a = left.dim() == 1 ? unsqueeze(left, 0) : left;
  const Tensor b = right.dim() == 1 ? unsqueeze(right, 1) : right;
  const Dims batch = broadcast_sizes(batch_sizes(a), batch_sizes(b));
  Dims sizes = batch;
  if (left.dim() > 1) {
    sizes.push_back(a.size(-2));
  }
  if (right.dim() > 1) {
    sizes.push_back(b.size(-1));
  }
  return reshape(b.dim() == 2 ? mm(as_rows(a), b) : bmm(as_batch(a, batch), as_batch(b, batch)),
                 sizes);
}

Tensor matrix_by_vector(const Tensor& matrix, const Tensor& vector) {
  mv_sizes(matrix, vector);
  return matmul(matrix, vector);
}

Tensor inner_product(const Tensor& left, const Tensor& right) {
  require_rank("self", left, 1);
  require_rank("tensor", right, 1);
  return matmul(left, right);
}

// ---- linear ----

Dims linear_sizes(const Tensor& input, const Tensor& weight) {
  Dims sizes = input.sizes();
  sizes.pop_back();
  if (weight.dim() == 2) {
    sizes.push_back(weight.size(0));
  }
  return sizes;
}

void linear_shape(Shapes& out, const Tensor& input, const Tensor& weight, const Tensor& bias) {
  require_rank("input", input, 1, KR_MAX_DIMS);
  require_rank("weight", weight, 1, 2);
  check_product(input, weight, -1);
  require_same_dtype("bias", bias, "input", input);
  const Dims sizes = linear_sizes(input, weight);
  require_broadcast_to("bias", bias, sizes);
  if (weight.dim() == 1 || (bias && bias.sizes() != weight.sizes().first(1))) {
    out.decline();
    return;
  }
  out.add(sizes, input.dtype());
}

Tensor linear_by_addmm(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  const Tensor rows = as_rows(input);
  return reshape(bias ? addmm(bias, rows, t(weight)) : mm(rows, t(weight)),
                 linear_sizes(input, weight));
}

Tensor irregular_linear(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  const Tensor result = matmul(input, t(weight));
  return bias ? result + bias : result;
}

}  // namespace

void declare_products(Declarations& ops) {
  ops.primitive("bmm(Tensor self, Tensor mat2) -> Tensor").shape(bmm_shape).with_out("out");
  ops.composite("mm(Tensor self, Tensor mat2) -> Tensor", mm_by_bmm)
      .shape(mm_shape)
      .with_out("out");
  ops.composite(
         "addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
         added_product)
      .shape(added_product_shape<mm_sizes>)
      .with_inplace()
      .with_out("out");
  ops.composite(
         "baddbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> "
         "Tensor",
         added_product)
      .shape(added_product_shape<bmm_sizes>)
      .with_inplace()
      .with_out("out");
  ops.composite(
         "addmv(Tensor self, Tensor mat, Tensor vec, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
         added_product)
      .shape(added_product_shape<mv_sizes>)
      .with_inplace()
      .with_out("out");
  ops.composite(
         "addbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> "
         "Tensor",
         added_products)
      .shape(added_product_shape<summed_bmm_sizes>)
      .with_inplace()
      .with_out("out");
  ops.composite("matmul(Tensor self, Tensor other) -> Tensor", matmul_by_rank).with_out("out");
  ops.composite("mv(Tensor self, Tensor vec) -> Tensor", matrix_by_vector).with_out("out");
  ops.composite("dot(Tensor self, Tensor tensor) -> Tensor", inner_product).with_out("out");
  ops.alias("vdot(Tensor self, Tensor other) -> Tensor", "dot").with_out("out");
  ops.alias("linalg_matmul(Tensor self, Tensor other) -> Tensor", "matmul").with_out("out");
  ops.composite("linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor", linear_by_addmm)
      .shape(linear_shape)
      .adapter(irregular_linear)
      .with_out("out");
}

}  // namespace keyrail::aten
