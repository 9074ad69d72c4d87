// For those who write kernels for the `fused` plugin: its strings, parsed, and its layout. Its
// present operators never gain activations or functions, so these parsers stay complete.
#pragma once

#include <keyrail/dims.hpp>
#include <keyrail/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <utility>
#include <vector>

namespace keyrail::fused {

enum class Activation {
  none,
  relu,
  relu6,
  hardswish,
  hardsigmoid,
  sigmoid,
  tanh,
  silu,
  gelu,
  gelu_tanh,
  elu,
};

/// In the order of Activation.
inline constexpr std::array<std::string_view, 11> activation_names = {
    "none", "relu", "relu6", "hardswish", "hardsigmoid", "sigmoid",
    "tanh", "silu", "gelu",  "gelu_tanh", "elu"};

/// Fails if there is none of that name.
inline Activation activation_named(std::string_view name) {
  const auto* const found = std::ranges::find(activation_names, name);
  if (found == activation_names.end()) {
    std::string known;
    for (const std::string_view each : activation_names) {
      known += text(known.empty() ? "" : ", ", each);
    }
    fail(ErrorKind::value, "activation must be one of ", known, ", got \"", printable(name), '"');
  }
  return static_cast<Activation>(found - activation_names.begin());
}

/// Those of the result of fused::convolution.
inline Dims channels_last_strides(IntList sizes) {
  Dims strides = Dims::filled(sizes.length(), 1);
  int64_t stride = sizes[1];
  for (int64_t d = sizes.length() - 1; d > 1; --d) {
    strides[d] = std::exchange(stride, product({stride, sizes[d]}));
  }
  strides[0] = stride;
  return strides;
}

/// Note [Pointwise programs]
/// A program is a list of steps, and its result is that of the last:
///
///   t0 = mul(x0, n0); t1 = add(t0, x1); t2 = tanh(t1)
///
/// `x0` is the first of the call's inputs, `n0` the first of its numbers, and `t0` the result of
/// the first step. Each function computes what aten's of that name does, `gelu_tanh` is gelu's
/// approximation, and `square` and `cube` are powers.
///
/// It borrows its text.
struct Program {
  static constexpr size_t max_inputs = 8;
  static constexpr size_t max_steps = 32;

  struct Operand {
    /// 'x', 'n' or 't'.
    char source;
    uint32_t index;
  };
  struct Step {
    /// Borrowed from the text.
    std::string_view function;
    std::vector<Operand> operands;
  };

  /// 0 if there is no such function.
  static size_t operand_count(std::string_view function) {
    const auto is_among = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::find(names, function) != names.end();
    };
    if (is_among({"add", "sub", "mul", "div", "pow", "maximum", "minimum", "leaky_relu"})) {
      return 2;
    }
    if (is_among({"abs",  "neg",       "exp",        "expm1",      "log",     "log1p",
                  "sqrt", "rsqrt",     "reciprocal", "square",     "cube",    "sin",
                  "cos",  "tanh",      "erf",        "relu",       "sigmoid", "silu",
                  "gelu", "gelu_tanh", "hardswish",  "hardsigmoid"})) {
      return 1;
    }
    return function == "clamp" ? 3 : 0;
  }

  /// Fails, and says where, unless `source` is a program over that many inputs and numbers.
  Program(std::string_view source, size_t input_count, size_t number_count) : rest_(source) {
    do {
      if (steps.size() == max_steps) {
        fail(ErrorKind::value, "a program has at most ", max_steps, " steps");
      }
      expect(text('t', steps.size(), " = "));
      Step step{rest_.substr(0, rest_.find('(')), {}};
      step.operands.resize(operand_count(step.function));
      if (step.operands.empty()) {
        reject("the name of a function");
      }
      rest_.remove_prefix(step.function.size());
      for (size_t i = 0; i < step.operands.size(); ++i) {
        expect(i == 0 ? "(" : ", ");
        step.operands[i] = read_operand(input_count, number_count);
      }
      expect(")");
      steps.push_back(std::move(step));
    } while (!rest_.empty() && expect("; "));
  }

  std::vector<Step> steps;

 private:
  [[noreturn]] void reject(std::string_view expected) const {
    fail(ErrorKind::value, "in step ", steps.size(), " of the program, expected ", expected,
         ", got \"", printable(rest_.substr(0, 24)), '"');
  }

  bool expect(std::string_view piece) {
    if (!rest_.starts_with(piece)) {
      reject(text('"', piece, '"'));
    }
    rest_.remove_prefix(piece.size());
    return true;
  }

  Operand read_operand(size_t input_count, size_t number_count) {
    const size_t source = rest_.empty() ? SIZE_MAX : std::string_view("xnt").find(rest_[0]);
    if (source != SIZE_MAX) {
      Operand operand{rest_[0], 0};
      const auto [end, error] =
          std::from_chars(rest_.data() + 1, rest_.data() + rest_.size(), operand.index);
      if (error == std::errc() &&
          operand.index < std::array{input_count, number_count, steps.size()}[source]) {
        rest_.remove_prefix(end - rest_.data());
        return operand;
      }
    }
    reject(text("one of ", input_count, " inputs (x), ", number_count, " numbers (n) or ",
                steps.size(), " earlier steps (t)"));
  }

  std::string_view rest_;
};

}  // namespace keyrail::fused
