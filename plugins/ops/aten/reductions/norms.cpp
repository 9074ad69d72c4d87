// Norms of vectors and matrices. 16-bit floats are computed in float32.
#include "declarations.hpp"
#include "reductions/reduced_dims.hpp"
#include "rules/requirements.hpp"

#include <cmath>

namespace keyrail::aten {
namespace {

Tensor norm_of(const Tensor& x, double order, IntList dims, bool keepdim) {
  if (order == 2) {
    return sqrt(sum(x * x, dims, keepdim));
  }
  if (order == 1) {
    return sum(abs(x), dims, keepdim);
  }
  if (order == 0) {
    return sum(x != 0, dims, keepdim, x.dtype());
  }
  if (std::isinf(order)) {
    return order > 0 ? amax(abs(x), dims, keepdim) : amin(abs(x), dims, keepdim);
  }
  return pow(sum(pow(abs(x), order), dims, keepdim), 1 / order);
}

void vector_norm_shape(Shapes& out, const Tensor& x, Scalar order, MaybeDims dims, bool keepdim,
                       MaybeDType asked) {
  check_dtype(x.dtype(), floating_dtypes);
  const DType dtype = asked.value_or(x.dtype());
  if (promote_types(x.dtype(), dtype) != dtype) {
    fail(ErrorKind::type, "the dtype must hold the elements of ", x, " without loss, got ", dtype);
  }
  const ReducedDims reduced(x, dims);
  if (order.to<double>() < 0 || std::isinf(order.to<double>())) {
    reduced.check_not_empty();
  }
  out.add(reduced.result_sizes(keepdim), dtype);
}

Tensor vector_norm(const Tensor& x, Scalar order, MaybeDims dims, bool keepdim, MaybeDType asked) {
  const DType dtype = asked.value_or(x.dtype());
  return norm_of(x.to(widened(dtype)), order.to<double>(), dims.value_or(IntList()), keepdim)
      .to(dtype);
}

Tensor norm_as(const Tensor& x, std::optional<Scalar> order, IntList dims, bool keepdim,
               DType dtype) {
  return linalg_vector_norm(x, order.value_or(2), dims, keepdim, dtype);
}

Tensor norm_over(const Tensor& x, std::optional<Scalar> order, IntList dims, bool keepdim) {
  return norm_as(x, order, dims, keepdim, x.dtype());
}

Tensor norm_of_all_as(const Tensor& x, std::optional<Scalar> order, DType dtype) {
  return norm_as(x, order, {}, false, dtype);
}

Tensor norm_of_all(const Tensor& x, Scalar order) { return linalg_vector_norm(x, order); }

Tensor euclidean_norm(const Tensor& x, IntList dims, bool keepdim) {
  return linalg_vector_norm(x, 2, dims, keepdim);
}

Tensor distance(const Tensor& x, const Tensor& y, Scalar order) {
  return linalg_vector_norm(x - y, order);
}

// ---- Of matrices ----

void check_matrices(const Tensor& x, IntList dims) {
  require_rank("self", x, 2, KR_MAX_DIMS);
  if (dims.size() != 2) {
    fail(ErrorKind::value, "a matrix has two dimensions, got ", dims);
  }
  dim_mask(dims, x.dim());
}

template <class Order>
[[noreturn]] void needs_singular_values(const Order& order) {
  fail(ErrorKind::unsupported, "the matrix norm of order ", order,
       " needs singular values, which Keyrail does not compute");
}

// The greatest or the least of the sums of the columns (order 1) or of the rows (infinity).
Tensor matrix_norm(const Tensor& x, Scalar given, IntList dims, bool keepdim, MaybeDType dtype) {
  check_matrices(x, dims);
  const auto order = given.to<double>();
  if (std::abs(order) == 2) {
    needs_singular_values(given);
  }
  if (std::abs(order) != 1 && !std::isinf(order)) {
    fail(ErrorKind::value, "a matrix has no norm of order ", given);
  }
  const size_t summed = std::isinf(order) ? 1 : 0;
  const Tensor sums = linalg_vector_norm(x, 1, dims[summed], true, dtype);
  if (order > 0 && x.size(dims[1 - summed]) == 0) {
    return sum(sums, dims, keepdim);
  }
  return order > 0 ? amax(sums, dims, keepdim) : amin(sums, dims, keepdim);
}

Tensor named_matrix_norm(const Tensor& x, std::string_view order, MaybeDims given, bool keepdim,
                         MaybeDType dtype) {
  if (!given) {
    require_rank("self", x, 2);
  }
  const Dims dims = given ? Dims(*given) : Dims{0, 1};
  check_matrices(x, dims);
  if (order == "nuc") {
    needs_singular_values(order);
  }
  if (order != "fro") {
    fail(ErrorKind::value, R"(expected the order "fro" or "nuc", got ")", printable(order), '"');
  }
  return linalg_vector_norm(x, 2, dims, keepdim, dtype);
}

Tensor norm_by_rank(const Tensor& x, std::optional<Scalar> order, MaybeDims dims, bool keepdim,
                    MaybeDType dtype) {
  const int64_t rank = dims ? dims->length() : x.dim();
  if ((order || dims) && rank != 1 && rank != 2) {
    fail(ErrorKind::value, "a norm is over 1 or 2 dimensions, got ", rank, " of ", x);
  }
  if (order && rank == 2) {
    return linalg_matrix_norm(x, *order, dims ? Dims(*dims) : Dims{0, 1}, keepdim, dtype);
  }
  return linalg_vector_norm(x, order.value_or(2), dims, keepdim, dtype);
}

// Scales down each slice along `dim` whose norm passes the limit.
Tensor with_norms_limited(const Tensor& x, Scalar order, int64_t dim, Scalar limit) {
  require_rank("self", x, 2, KR_MAX_DIMS);
  if (order.to<double>() <= 0 || limit.to<double>() < 0) {
    fail(ErrorKind::value, "p must be positive and maxnorm not negative, got ", order, " and ",
         limit);
  }
  Dims others;
  for (int64_t d = 0; d < x.dim(); ++d) {
    others.push_back(d);
  }
  others.erase(wrap_dim(dim, x.dim()));
  const Tensor norms = linalg_vector_norm(widened(x), order, others, true);
  return (x * where(norms > limit, limit / (norms + 1e-7), 1)).to(x.dtype());
}

}  // namespace

void declare_norms(Declarations& ops) {
  ops.composite(
         "linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, *, "
         "ScalarType? dtype=None) -> Tensor",
         vector_norm)
      .shape(vector_norm_shape)
      .with_out("out");
  ops.composite(
         "norm.ScalarOpt_dim(Tensor self, Scalar? p, int[1] dim, bool keepdim=False) -> Tensor",
         norm_over)
      .with_out("out");
  ops.composite(
         "norm.ScalarOpt_dim_dtype(Tensor self, Scalar? p, int[1] dim, bool keepdim, *, ScalarType "
         "dtype) -> Tensor",
         norm_as)
      .with_out("dtype_out");
  ops.composite("norm.Scalar(Tensor self, Scalar p=2) -> Tensor", norm_of_all);
  ops.composite("norm.ScalarOpt_dtype(Tensor self, Scalar? p, *, ScalarType dtype) -> Tensor",
                norm_of_all_as);
  ops.composite("frobenius_norm.dim(Tensor self, int[1] dim, bool keepdim=False) -> Tensor",
                euclidean_norm)
      .with_out("out");
  ops.composite("dist(Tensor self, Tensor other, Scalar p=2) -> Tensor", distance);
  ops.composite("renorm(Tensor self, Scalar p, int dim, Scalar maxnorm) -> Tensor",
                with_norms_limited)
      .with_inplace()
      .with_out("out");

  ops.composite(
         "linalg_matrix_norm(Tensor self, Scalar ord, int[] dim=[-2, -1], bool keepdim=False, *, "
         "ScalarType? dtype=None) -> Tensor",
         matrix_norm)
      .with_out("out");
  ops.composite(
         "linalg_matrix_norm.str_ord(Tensor self, str ord=\"fro\", int[] dim=[-2, -1], bool "
         "keepdim=False, *, ScalarType? dtype=None) -> Tensor",
         named_matrix_norm)
      .with_out("str_ord_out");
  ops.composite(
         "linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, bool keepdim=False, *, "
         "ScalarType? dtype=None) -> Tensor",
         norm_by_rank)
      .with_out("out");
  ops.composite(
         "linalg_norm.ord_str(Tensor self, str ord, int[1]? dim=None, bool keepdim=False, *, "
         "ScalarType? dtype=None) -> Tensor",
         named_matrix_norm)
      .with_out("ord_str_out");
}

}  // namespace keyrail::aten
