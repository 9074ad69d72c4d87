// Distances between the rows of matrices.
#include "declarations.hpp"
#include "rules/geometry.hpp"
#include "rules/requirements.hpp"

#include <algorithm>

namespace keyrail::aten {
namespace {

// The most differences that are held at once, unless one row has more.
constexpr int64_t block_elements = int64_t{1} << 18;

enum Method : int64_t { product_if_large, product_always, product_never };

void check_points(std::string_view name, const Tensor& points, double p) {
  require_rank(name, points, 2, KR_MAX_DIMS - 1);
  require_floating(name, points);
  if (!(p >= 0)) {
    fail(ErrorKind::value, "p cannot be negative, got ", p);
  }
}

void cdist_shape(Shapes& out, const Tensor& x, const Tensor& y, double p,
                 std::optional<int64_t> method) {
  check_points("x1", x, p);
  check_points("x2", y, p);
  require_same_dtype("x2", y, "x1", x);
  if (x.size(-1) != y.size(-1)) {
    fail(ErrorKind::value, "the rows of ", x, " and ", y, " differ in length");
  }
  if (method && (*method < product_if_large || *method > product_never)) {
    fail(ErrorKind::value, "compute_mode must be 0, 1 or 2, got ", *method);
  }
  Dims sizes = broadcast_sizes(x.sizes().first(x.dim() - 2), y.sizes().first(y.dim() - 2));
  sizes.push_back(x.size(-2));
  sizes.push_back(y.size(-2));
  out.add(sizes, x.dtype());
}

Tensor lengths_of(const Tensor& differences, double p) {
  return differences.numel() == 0 ? sum(differences, -1) : linalg_vector_norm(differences, p, -1);
}

// |x|^2 - 2xy + |y|^2, as one product. It is fast, but loses the digits of short distances.
Tensor by_product(const Tensor& x, const Tensor& y) {
  const Tensor x_squares = sum(x * x, -1, true);
  const Tensor y_squares = sum(y * y, -1, true);
  const Tensor left = cat({x * -2, x_squares, ones_like(x_squares)}, -1);
  const Tensor right = cat({y, ones_like(y_squares), y_squares}, -1);
  return sqrt(maximum(matmul(left, mT(right)), 0));
}

Tensor by_differences(const Tensor& x, const Tensor& y, double p) {
  const int64_t per_row = product(broadcast_sizes(y.sizes(), slice(x, -2, 0, 1).sizes()));
  std::vector<Tensor> blocks = split(x, block_elements / std::max<int64_t>(per_row, 1) + 1, -2);
  for (Tensor& block : blocks) {
    block = lengths_of(unsqueeze(block, -2) - unsqueeze(y, -3), p);
  }
  return cat(blocks, -2);
}

Tensor between_rows(const Tensor& x, const Tensor& y, double p, std::optional<int64_t> given) {
  const int64_t method = given.value_or(product_if_large);
  const bool is_large = x.size(-2) > 25 || y.size(-2) > 25;
  if (p == 2 && (method == product_always || (method == product_if_large && is_large))) {
    return _euclidean_dist(x, y);
  }
  if (x.size(-2) == 0 || y.size(-2) == 0) {
    return matmul(x, mT(y));
  }
  return by_differences(widened(x), widened(y), p).to(x.dtype());
}

Tensor euclidean(const Tensor& x, const Tensor& y) {
  check_points("x1", x, 2);
  check_points("x2", y, 2);
  return by_product(widened(x), widened(y)).to(x.dtype());
}

// From each row to those after it.
Tensor among_rows(const Tensor& x, double p) {
  require_rank("self", x, 2);
  check_points("self", x, p);
  const Tensor rows = widened(x);
  std::vector<Tensor> parts{new_empty(rows, {0})};
  for (int64_t i = 0; i + 1 < x.size(0); ++i) {
    parts.push_back(lengths_of(slice(rows, 0, i + 1) - select(rows, 0, i), p));
  }
  return cat(parts).to(x.dtype());
}

}  // namespace

void declare_distances(Declarations& ops) {
  ops.composite("_cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) -> Tensor",
                between_rows)
      .shape(cdist_shape)
      .with_out("out");
  ops.alias("cdist(Tensor x1, Tensor x2, float p=2., int? compute_mode=None) -> Tensor",
            "_cdist_forward");
  ops.composite("_euclidean_dist(Tensor x1, Tensor x2) -> Tensor", euclidean);
  ops.composite("_pdist_forward(Tensor self, float p=2.) -> Tensor", among_rows).with_out("out");
  ops.alias("pdist(Tensor self, float p=2.) -> Tensor", "_pdist_forward");
}

}  // namespace keyrail::aten
