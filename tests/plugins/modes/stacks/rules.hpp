// The rules of modes, overrides and names, on paper: which handlers a call must meet, and what its
// result must be named. Nothing here calls Keyrail.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace rules {

using Trace = std::vector<std::string>;

inline const std::string arange = "aten::arange.start_step";
inline const std::string sine = "aten::sin";
inline const std::string add = "aten::add.Tensor";
inline const std::string mul = "aten::mul.Tensor";
/// sin(a) + b, and mix(a, b) * a.
inline const std::string mix = "blend::mix";
inline const std::string remix = "blend::remix";

/// "Derived" derives from "Base". "Wrapper" has a dispatch handler, and the others an override.
inline const std::array<std::string, 4> types = {"Base", "Derived", "Other", "Wrapper"};

inline bool declines(const std::string& type, const std::string& op) {
  return (type == "Derived" && op == mul) || (type == "Other" && op == add);
}

struct Tensor {
  /// Empty for a plain one.
  std::string type = {};
  std::set<std::string> names = {};
};
using Tensors = std::vector<Tensor>;
/// Nothing if the call fails.
using Outcome = std::optional<Tensor>;

struct Mode {
  std::string name;
  /// Runs decompositions with itself still active.
  bool unfolds = false;
};

struct Thread {
  /// Both hold the mode entered last at the back.
  std::vector<Mode> function_modes;
  std::vector<Mode> dispatch_modes;
  std::set<std::string> switches;

  Outcome call(const std::string& op, const Tensors& args, Trace& trace) const {
    if (function_modes.empty() || switches.contains("no_function")) {
      return after_function_modes(op, args, trace);
    }
    trace.push_back(function_modes.back().name + " " + op);
    if (function_modes.back().unfolds && is_composite(op)) {
      return decompose(op, args, trace, &Thread::call);
    }
    Thread below = *this;
    below.function_modes.pop_back();
    return below.call(op, args, trace);
  }

 private:
  using Step = Outcome (Thread::*)(const std::string&, const Tensors&, Trace&) const;

  static bool is_composite(const std::string& op) { return op == mix || op == remix; }

  Outcome decompose(const std::string& op, const Tensors& args, Trace& trace, Step step) const {
    const Outcome first =
        op == mix ? (this->*step)(sine, {args[0]}, trace) : (this->*step)(mix, args, trace);
    if (!first) {
      return std::nullopt;
    }
    return op == mix ? (this->*step)(add, {*first, args[1]}, trace)
                     : (this->*step)(mul, {*first, args[0]}, trace);
  }

  static std::vector<std::string> overriding_types(const Tensors& args) {
    std::vector<std::string> order;
    for (const Tensor& arg : args) {
      const auto place_of = [&](const std::string& type) {
        return std::find(order.begin(), order.end(), type);
      };
      if (!arg.type.empty() && arg.type != "Wrapper" && place_of(arg.type) == order.end()) {
        order.insert(arg.type == "Derived" ? place_of("Base") : order.end(), arg.type);
      }
    }
    return order;
  }

  bool passes_overrides(const std::string& op, const Tensors& args, Trace& trace) const {
    const std::vector<std::string> order = overriding_types(args);
    if (order.empty() || switches.contains("no_subclass") || switches.contains("no_function")) {
      return true;
    }
    for (const std::string& type : order) {
      trace.push_back(type + " " + op);
      if (!declines(type, op)) {
        return true;
      }
    }
    return false;
  }

  Outcome after_function_modes(const std::string& op, const Tensors& args, Trace& trace) const {
    if (!passes_overrides(op, args, trace) || !after_choice(op, args, trace)) {
      return std::nullopt;
    }
    Tensor result;
    for (const Tensor& arg : switches.contains("no_names") ? Tensors() : args) {
      result.names.insert(arg.names.begin(), arg.names.end());
    }
    return result;
  }

  Outcome after_choice(const std::string& op, const Tensors& args, Trace& trace) const {
    if (is_composite(op)) {
      return decompose(op, args, trace, &Thread::after_choice);
    }
    const bool has_wrapper = std::any_of(args.begin(), args.end(),
                                         [](const Tensor& arg) { return arg.type == "Wrapper"; });
    if (switches.contains("no_dispatch")) {
      return has_wrapper ? Outcome() : Tensor();
    }
    for (auto mode = dispatch_modes.rbegin(); mode != dispatch_modes.rend(); ++mode) {
      trace.push_back(mode->name + " " + op);
    }
    if (has_wrapper) {
      trace.push_back("Wrapper " + op);
    }
    return Tensor();
  }
};

}  // namespace rules
