// Products of many matrices: chains, powers and the exponential.
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

// Finds the order of multiplications that takes the fewest steps.
class Chain {
 public:
  explicit Chain(std::vector<Tensor> matrices)
      : matrices_(std::move(matrices)), plans_(matrices_.size() * matrices_.size()) {
    for (size_t last = 1; last < matrices_.size(); ++last) {
      for (size_t first = last; first-- > 0;) {
        plans_[at(first, last)] = cheapest(first, last);
      }
    }
  }

  Tensor product_of(size_t first, size_t last) const {
    if (first == last) {
      return matrices_[first];
    }
    const size_t split = plans_[at(first, last)].split;
    return mm(product_of(first, split), product_of(split + 1, last));
  }

 private:
  struct Plan {
    double cost = 0;
    // The last matrix of the left part.
    size_t split = 0;
  };

  size_t at(size_t first, size_t last) const { return first * matrices_.size() + last; }

  Plan cheapest(size_t first, size_t last) const {
    const double elements = static_cast<double>(matrices_[first].size(0)) * matrices_[last].size(1);
    Plan best{std::numeric_limits<double>::infinity(), first};
    for (size_t split = first; split < last; ++split) {
      const double cost = plans_[at(first, split)].cost + plans_[at(split + 1, last)].cost +
                          elements * matrices_[split].size(1);
      best = cost < best.cost ? Plan{cost, split} : best;
    }
    return best;
  }

  std::vector<Tensor> matrices_;
  std::vector<Plan> plans_;
};

// The first and the last may be vectors.
Tensor product_of_chain(TensorList tensors) {
  if (tensors.size() < 2) {
    fail(ErrorKind::value, "expected at least 2 tensors, got ", tensors.size());
  }
  const bool from_vector = tensors.front().dim() == 1;
  const bool to_vector = tensors.back().dim() == 1;
  std::vector<Tensor> matrices(tensors.begin(), tensors.end());
  matrices.front() = from_vector ? unsqueeze(tensors.front(), 0) : tensors.front();
  matrices.back() = to_vector ? unsqueeze(tensors.back(), 1) : tensors.back();
  for (const Tensor& matrix : matrices) {
    require_rank("each matrix", matrix, 2);
  }
  Tensor result = Chain(std::move(matrices)).product_of(0, tensors.size() - 1);
  result = to_vector ? squeeze(result, 1) : result;
  return from_vector ? squeeze(result, 0) : result;
}

Tensor identity_like(const Tensor& x) {
  if (x.dim() < 2 || x.size(-1) != x.size(-2)) {
    fail(ErrorKind::value, "expected square matrices, got ", x);
  }
  return expand_copy(eye(x.size(-1), x.dtype(), x.device()), x.sizes());
}

Tensor power_by_squaring(const Tensor& x, int64_t exponent) {
  const Tensor identity = identity_like(x);
  if (exponent < 0) {
    fail(ErrorKind::unsupported, "the power ", exponent,
         " needs an inverse, which Keyrail does not compute");
  }
  Tensor result;
  for (Tensor square = x; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) {
      result = result ? matmul(result, square) : clone(square);
    }
    square = exponent > 1 ? matmul(square, square) : square;
  }
  return result ? result : identity;
}

// Halves each matrix until its norm is at most 1, where 18 terms of the series are exact in
// float64, and squares the sum as often.
Tensor exponential_by_series(const Tensor& x) {
  require_floating("self", x);
  const Tensor wide = x.to(DType::float64);
  const Tensor identity = identity_like(wide);
  if (x.numel() == 0 || !x.device().has_data()) {
    return identity.to(x.dtype());
  }
  const Tensor norms = linalg_matrix_norm(wide, 1, {-2, -1}, true);
  const Tensor halvings = nan_to_num(maximum(ceil(log2(norms)), 0), 0, 0);
  const Tensor small = wide * exp2(-halvings);
  Tensor result = identity;
  for (int64_t term = 18; term > 0; --term) {
    result = identity + matmul(small, result) / term;
  }
  const auto most = amax(halvings).item().to<int64_t>();
  for (int64_t done = 0; done < most; ++done) {
    result = where(halvings > done, matmul(result, result), result);
  }
  return result.to(x.dtype());
}

}  // namespace

void declare_chains(Declarations& ops) {
  ops.composite("linalg_multi_dot(Tensor[] tensors) -> Tensor", product_of_chain).with_out("out");
  ops.composite("linalg_matrix_power(Tensor self, int n) -> Tensor", power_by_squaring)
      .with_out("out");
  ops.alias("matrix_power(Tensor self, int n) -> Tensor", "linalg_matrix_power").with_out("out");
  ops.composite("linalg_matrix_exp(Tensor self) -> Tensor", exponential_by_series);
  ops.alias("matrix_exp(Tensor self) -> Tensor", "linalg_matrix_exp");
}

}  // namespace keyrail::aten
