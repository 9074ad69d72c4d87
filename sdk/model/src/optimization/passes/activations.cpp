// Each of these activations is `factor * x * (offset + gate(polynomial(x)))`, or lacks the x.
// Models group the products and the polynomial in many ways, so both are multiplied out and
// compared.
#include "arithmetic.hpp"
#include "each_pass.hpp"

#include <cmath>
#include <numbers>

namespace keyrail::model {
namespace {

/// The coefficients, from that of the power 0.
using Polynomial = std::array<double, 4>;

// No formula here nests deeper, and a limit keeps a long chain from taking long.
constexpr int deepest = 6;

struct Formula {
  const char* op;
  const char* approximation;
  bool has_x;
  double factor;
  double offset;
  const char* gate;
  Polynomial inner;
};

constexpr double tanh_slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr std::array<Formula, 6> formulas = {{
    {"aten::gelu", "tanh", true, 0.5, 1, "aten::tanh", {0, tanh_slope, 0, tanh_slope * 0.044715}},
    {"aten::gelu", "none", true, 0.5, 1, "aten::erf", {0, 1 / std::numbers::sqrt2}},
    {"aten::silu", nullptr, true, 1, 0, "aten::sigmoid", {0, 1}},
    {"aten::hardswish", nullptr, true, 1, 0, "aten::hardsigmoid", {0, 1}},
    {"aten::hardswish", nullptr, true, 1.0 / 6, 0, "aten::hardtanh", {3, 1}},
    {"aten::hardsigmoid", nullptr, false, 1.0 / 6, 0, "aten::hardtanh", {3, 1}},
}};

std::optional<Polynomial> times(const Polynomial& left, const Polynomial& right) {
  Polynomial result{};
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t k = 0; k < right.size(); ++k) {
      if (i + k < result.size()) {
        result[i + k] += left[i] * right[k];
      } else if (left[i] * right[k] != 0) {
        return std::nullopt;
      }
    }
  }
  return result;
}

class Matcher {
 public:
  Matcher(Editor& editor, DType dtype) : editor_(editor), dtype_(dtype) {}

  TensorId match(const TracedCall& call) {
    gather(call, 0);
    if (std::ranges::count(factors_, no_tensor) > 0) {
      return no_tensor;
    }
    if (factors_.size() != 2) {
      return factors_.size() == 1 ? match(factors_[0], no_tensor) : no_tensor;
    }
    const TensorId found = match(factors_[0], factors_[1]);
    return found != no_tensor ? found : match(factors_[1], factors_[0]);
  }

  /// x / (1 + exp(-x))
  TensorId match_quotient(TensorId x, TensorId divisor) {
    const std::optional<Applied> sum = as_shifted(producer(divisor));
    const TracedCall* exp = sum && sum->number == 1 ? producer(sum->tensor) : nullptr;
    return exp != nullptr && is(*exp, "aten::exp") && is_polynomial(tensor_at(*exp, 0), x, {0, -1})
               ? editor_.emit("aten::silu", {x})
               : no_tensor;
  }

 private:
  const TracedCall* producer(TensorId id) const {
    return id != no_tensor && editor_.dtype(id) == dtype_ ? editor_.producer(id) : nullptr;
  }

  bool is_close(double given, double wanted) const {
    return std::abs(given - wanted) <= std::abs(wanted) * (dtype_ == DType::float32 ? 2e-7 : 1e-15);
  }

  // A product that has other uses is one factor: it may well be the x.
  void gather(const TracedCall& call, int depth) {
    const auto add = [&](TensorId id) {
      const TracedCall* inner = editor_.uses(id) == 1 && depth < deepest ? producer(id) : nullptr;
      if (as_scaled(inner) || (inner != nullptr && is(*inner, "aten::mul.Tensor"))) {
        gather(*inner, depth + 1);
      } else {
        factors_.push_back(id);
      }
    };
    if (const std::optional<Applied> scaled = as_scaled(&call)) {
      factor_ *= scaled->number;
      add(scaled->tensor);
    } else {
      add(tensor_at(call, 0));
      add(tensor_at(call, 1));
    }
  }

  std::optional<Polynomial> polynomial(TensorId id, TensorId x, int depth) const {
    if (id == x) {
      return Polynomial{0, 1};
    }
    const TracedCall* call = depth < deepest ? producer(id) : nullptr;
    if (call == nullptr || !call->op.is(KR_OP_POINTWISE)) {
      return std::nullopt;
    }
    const auto operand = [&](size_t i) {
      const std::optional<double> number = number_at(*call, i);
      return number ? Polynomial{*number} : polynomial(tensor_at(*call, i), x, depth + 1);
    };
    std::optional<Polynomial> result = operand(0);
    const std::optional<Applied> power = as_power(call);
    if (!result) {
      return std::nullopt;
    }
    if (power && (power->number == 2 || power->number == 3)) {
      const std::optional<Polynomial> square = times(*result, *result);
      return square && power->number == 3 ? times(*square, *result) : square;
    }
    if (const std::optional<Applied> scaled = as_scaled(call); scaled || is(*call, "aten::neg")) {
      return times(*result, {scaled ? scaled->number : -1});
    }
    const bool is_product = is(*call, "aten::mul.Tensor");
    const auto other = is_product || is_plain_sum(*call) ? operand(1) : std::nullopt;
    if (!other || is_product) {
      return other ? times(*result, *other) : std::nullopt;
    }
    std::ranges::transform(*result, *other, result->begin(), std::plus());
    return result;
  }

  bool is_polynomial(TensorId id, TensorId x, const Polynomial& wanted) const {
    const std::optional<Polynomial> found = x != no_tensor ? polynomial(id, x, 0) : std::nullopt;
    return found && editor_.dtype(x) == dtype_ &&
           std::ranges::equal(*found, wanted, [&](double a, double b) { return is_close(a, b); });
  }

  TensorId match(TensorId gated, TensorId given_x) {
    const std::optional<Applied> sum = as_shifted(producer(gated));
    const TracedCall* gate = producer(sum ? sum->tensor : gated);
    if (gate == nullptr ||
        (is(*gate, "aten::hardtanh") && (number_at(*gate, 1) != 0 || number_at(*gate, 2) != 6))) {
      return no_tensor;
    }
    for (const Formula& formula : formulas) {
      if (!is(*gate, formula.gate) || formula.has_x != (given_x != no_tensor) ||
          formula.offset != (sum ? sum->number : 0) || !is_close(factor_, formula.factor)) {
        continue;
      }
      const TensorId inner = tensor_at(*gate, 0);
      const std::optional<Applied> shifted = as_shifted(producer(inner));
      const TensorId x = formula.has_x || !shifted ? given_x : shifted->tensor;
      if (is_polynomial(inner, x, formula.inner) && editor_.has_kernel(formula.op, dtype_)) {
        return formula.approximation != nullptr
                   ? editor_.emit(formula.op, {x, formula.approximation})
                   : editor_.emit(formula.op, {x});
      }
    }
    return no_tensor;
  }

  Editor& editor_;
  DType dtype_;
  double factor_ = 1;
  std::vector<TensorId> factors_;
};

Replacement recognize(Editor& editor, const TracedCall& call) {
  if (!is_any(call, {"aten::mul.Tensor", "aten::div.Tensor"})) {
    return {};
  }
  const DType dtype = editor.dtype(result_of(call));
  if (!is_wide_float(dtype) || tensor_at(call, 0) == no_tensor) {
    return {};
  }
  Matcher matcher(editor, dtype);
  if (is(call, "aten::div.Tensor") && tensor_at(call, 1) != no_tensor) {
    return editor.has_kernel("aten::silu", dtype)
               ? matcher.match_quotient(tensor_at(call, 0), tensor_at(call, 1))
               : no_tensor;
  }
  return matcher.match(call);
}

}  // namespace

void recognize_activations(Trace& trace) { rewrite(trace, recognize); }

}  // namespace keyrail::model
