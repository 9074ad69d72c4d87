// The limits are stated in docs/conformance.md.
#include "trial/comparison.hpp"

#include "cases/from_schema.hpp"
#include "cases/layout.hpp"
#include "cases/numbers.hpp"
#include "cases/traits.hpp"

#include <keyrail/each_tensor.hpp>
#include <keyrail/elements.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace keyrail::conform {
namespace {

// In units of epsilon. 16 is the most that OpenCL allows any of these functions.
constexpr double pointwise_units = 16;
constexpr double accumulation_units = 32;
constexpr double sensitivity_units = 16;

std::vector<Tensor> tensors_in(const Value& value) {
  std::vector<Tensor> tensors;
  for_each_tensor(value.raw(), [&](const Tensor& tensor) { tensors.push_back(tensor); });
  return tensors;
}

double finite_magnitude(double x) { return std::isfinite(x) ? std::abs(x) : 0; }

double unsigned_nan(double x) { return std::isnan(x) ? NAN : x; }

double greatest_of(const std::vector<double>& values) {
  double greatest = 0;
  for (const double value : values) {
    greatest = std::max(greatest, finite_magnitude(value));
  }
  return greatest;
}

// 16-bit floats are computed in float32.
double working_epsilon(DType dtype) {
  return format_of(is_half(dtype) ? DType::float32 : dtype).epsilon;
}

// Numbers are compared as tensors are.
Value as_tensor_if_float(const Value& value, DType dtype) {
  if (value.kind() != KR_KIND_FLOAT) {
    return value;
  }
  return tabulate({}, is_floating(dtype) ? dtype : DType::float64,
                  [&](int64_t) { return value.as<double>(); });
}

class Comparison {
 public:
  Comparison(const Case& tried, const Outputs& actual)
      : case_(tried), actual_(actual), accuracy_(accuracy_of(tried.op, tried.args)) {}

  std::string of_output(size_t output) {
    const Value got = as_tensor_if_float(actual_[output], case_.dtype);
    const Value wanted = as_tensor_if_float((*case_.expected)[output], case_.dtype);
    if (describe(got.raw()) != describe(wanted.raw())) {
      return text(" is ", describe(got.raw()), ", not ", describe(wanted.raw()));
    }
    const std::vector<Tensor> parts = tensors_in(got);
    const std::vector<Tensor> wanted_parts = tensors_in(wanted);
    for (size_t part = 0; part < parts.size() && accuracy_ != Accuracy::undefined; ++part) {
      const std::string problem = is_inexact(parts[part].dtype())
                                      ? of_reals(parts[part], wanted_parts[part], output, part)
                                      : of_integers(parts[part], wanted_parts[part]);
      if (!problem.empty() && !(output == 1 && picks_among_ties())) {
        return text(got.is_tensor() ? "" : text(", tensor ", part), ": ", problem);
      }
    }
    return "";
  }

 private:
  // Gives the first wrong element, and how many there are.
  template <class Agrees, class Explain>
  static std::string survey(const Tensor& tensor, size_t count, const Agrees& agrees,
                            const Explain& explain) {
    size_t wrong = 0;
    size_t first = 0;
    for (size_t i = count; i-- > 0;) {
      if (!agrees(i)) {
        ++wrong;
        first = i;
      }
    }
    if (wrong == 0) {
      return "";
    }
    const auto position = static_cast<int64_t>(first);
    return text("element ", IntList(index_at(tensor, position)), " is ", explain(first),
                is_blank(tensor, position) ? ", as it was never written; " : "; ", wrong, " of ",
                count, wrong == 1 ? " is" : " are", " wrong");
  }

  static std::string of_integers(const Tensor& actual, const Tensor& expected) {
    const std::vector<int64_t> got = integers_of(actual);
    const std::vector<int64_t> wanted = integers_of(expected);
    return survey(
        actual, got.size(), [&](size_t i) { return got[i] == wanted[i]; },
        [&](size_t i) { return text(got[i], ", not ", wanted[i]); });
  }

  std::string of_reals(const Tensor& actual, const Tensor& expected, size_t output, size_t part) {
    const std::vector<double> got = reals_of(actual);
    const std::vector<double> wanted = reals_of(expected);
    std::vector<double> limits = limits_for(wanted, actual.dtype());
    const auto agrees = [&](size_t i) {
      if (std::isnan(wanted[i])) {
        return std::isnan(got[i]);
      }
      if (accuracy_ == Accuracy::exact && std::signbit(got[i]) != std::signbit(wanted[i])) {
        return false;
      }
      return got[i] == wanted[i] || std::abs(got[i] - wanted[i]) <= limits[i];
    };
    const auto explain = [&](size_t i) {
      const bool has_limit = limits[i] > 0 && std::isfinite(got[i] - wanted[i]);
      return text(unsigned_nan(got[i]), ", not ", unsigned_nan(wanted[i]),
                  has_limit ? " within " + digits(limits[i], 2) : "");
    };
    std::string problem = survey(actual, got.size(), agrees, explain);
    if (!problem.empty() && accuracy_ >= Accuracy::formula) {
      const std::vector<double> moves = sensitivity(wanted, output, part);
      const double greatest = greatest_of(moves);
      for (size_t i = 0; i < limits.size(); ++i) {
        limits[i] += sensitivity_units * (accuracy_ == Accuracy::formula ? moves[i] : greatest);
      }
      problem = survey(actual, got.size(), agrees, explain);
    }
    return problem;
  }

  std::vector<double> limits_for(const std::vector<double>& wanted, DType dtype) const {
    std::vector<double> limits(wanted.size());
    if (accuracy_ <= Accuracy::selection) {
      return limits;
    }
    const FloatFormat format = format_of(dtype);
    // A float64 result may come from float32 inputs.
    const double epsilon = std::max(working_epsilon(dtype),
                                    is_inexact(case_.dtype) ? working_epsilon(case_.dtype) : 0);
    const double last_place = is_half(dtype) ? format.epsilon : 0;
    const double greatest = greatest_of(wanted);
    for (size_t i = 0; i < limits.size(); ++i) {
      const double own = std::max(finite_magnitude(wanted[i]), format.least_normal);
      if (accuracy_ == Accuracy::function) {
        limits[i] = (pointwise_units * epsilon + last_place) * own;
      } else if (accuracy_ == Accuracy::formula) {
        limits[i] = pointwise_units * epsilon * std::max(own, 1.0) + last_place * own;
      } else {
        limits[i] = (accumulation_units * epsilon + last_place) * std::max(own, greatest);
      }
    }
    return limits;
  }

  // How far each element of the host's own answer moves when every input moves by one epsilon. No
  // algorithm can be held to less: this is what terms that cancel, or a tiny variance, cost.
  std::vector<double> sensitivity(const std::vector<double>& wanted, size_t output, size_t part) {
    constexpr int trials = 4;
    std::vector<double> moves(wanted.size());
    if (!is_inexact(case_.dtype)) {
      return moves;
    }
    const double scale = working_epsilon(case_.dtype) / format_of(case_.dtype).epsilon;
    while (nudged_.size() < trials) {
      nudged_.push_back(run_nudged());
    }
    for (const Outputs& outputs : nudged_) {
      const auto parts = tensors_in(as_tensor_if_float(outputs[output], case_.dtype));
      const std::vector<double> moved = part < parts.size() ? reals_of(parts[part]) : wanted;
      for (size_t i = 0; i < moves.size() && moved.size() == moves.size(); ++i) {
        moves[i] = std::max(moves[i], scale * finite_magnitude(moved[i] - wanted[i]));
      }
    }
    return moves;
  }

  Outputs run_nudged() {
    const auto nudge = [&](const Tensor& tensor) {
      if (!is_inexact(tensor.dtype())) {
        return tensor;
      }
      const std::vector<double> values = reals_of(tensor);
      const double epsilon = format_of(tensor.dtype()).epsilon;
      return tabulate(tensor.sizes(), tensor.dtype(), [&](int64_t i) {
        return values[i] * (random_.flip() ? 1 + epsilon : 1 - epsilon);
      });
    };
    std::vector<Value> args;
    args.reserve(case_.args.size());
    for (const Value& arg : case_.args) {
      args.push_back(map_tensors(arg.raw(), nudge));
    }
    try {
      return run_reference(case_.op, args);
    } catch (const Error&) {
      return *case_.expected;  // an input was at the end of its domain
    }
  }

  // Whether the indices, though not the host's, name other elements with the same values, for an
  // operator that leaves that choice open.
  bool picks_among_ties() const {
    const int stable = position_of(case_.op, "stable");
    const int dim = position_of(case_.op, "dim");
    if (!is_among(family_of(case_.op), "topk sort kthvalue median nanmedian mode") || dim < 0 ||
        (stable >= 0 && describe(case_.args[stable].raw()) == "True")) {
      return false;
    }
    const Tensor self = case_.args[0].tensor();
    const int64_t along = wrap_dim(case_.args[dim].as<int64_t>(), self.dim());
    const int64_t length = self.size(along);
    const int64_t inner = self.dim() == 0 ? 1 : product(IntList(self.sizes().subspan(along + 1)));
    const std::vector<double> source = reals_of(self);
    const std::vector<double> values = reals_of(actual_[0].tensor());
    const std::vector<int64_t> indices = integers_of(actual_[1].tensor());
    const auto count = static_cast<int64_t>(indices.size());
    const int64_t picks = count * length / self.numel();
    std::set<int64_t> taken;
    for (int64_t i = 0; i < count; ++i) {
      if (indices[i] < 0 || indices[i] >= length) {
        return false;
      }
      const int64_t place = (i / (picks * inner) * length + indices[i]) * inner + i % inner;
      const bool is_nan = std::isnan(source[place]) && std::isnan(values[i]);
      if (!taken.insert(place).second || (source[place] != values[i] && !is_nan)) {
        return false;
      }
    }
    return true;
  }

  const Case& case_;
  const Outputs& actual_;
  Accuracy accuracy_;
  Random random_{0, ""};
  std::vector<Outputs> nudged_;
};

}  // namespace

std::string difference(const Case& tried, const Outputs& actual) {
  Comparison comparison(tried, actual);
  const size_t results = tried.op.results().size();
  for (size_t i = 0; i < actual.size(); ++i) {
    const kr_argument& output =
        i < results ? *tried.op.results()[i] : *tried.op.arguments()[i - results];
    // An `out=` tensor is one of the results.
    if (i < results ? i >= defined_results(tried.op)
                    : !is_written(tried.op, output) || (is_out(output) && results > 0)) {
      continue;
    }
    if (const std::string problem = comparison.of_output(i); !problem.empty()) {
      const std::string result = results == 1 ? "the result" : text("result ", i);
      return (i < results ? result : text("the argument ", output.name)) + problem;
    }
  }
  return "";
}

}  // namespace keyrail::conform
