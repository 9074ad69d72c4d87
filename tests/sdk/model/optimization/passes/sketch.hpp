// Traces that are built by hand, and run call by call.
#pragma once

#include "optimization/passes/each_pass.hpp"
#include "optimization/passes/editor.hpp"
#include "support/checks.hpp"

using kr::IntList;
using kr::Tensor;
using kr::model::Argument;
using kr::model::no_tensor;
using kr::model::TensorId;
using kr::model::Term;
using kr::model::Trace;
namespace passes = kr::model;

using Pass = std::function<void(Trace&)>;

class Sketch {
 public:
  /// Both have elements between `low` and 2.
  TensorId input(IntList sizes, double low = -2);
  TensorId weight(IntList sizes, double low = -2);
  TensorId input(const Tensor& value);
  TensorId weight(const Tensor& value);

  /// Calls "aten::" + `op`, and gives its first result.
  TensorId operator()(const char* op, std::initializer_list<Argument> arguments);

  /// Runs the passes, and checks that nothing which a caller can see has changed. Gives the names
  /// of the calls that are left, with a space between them and without "aten::".
  std::string after(std::initializer_list<Pass> to_run, std::initializer_list<TensorId> outputs);
  /// An argument of the last call of that operator that is left, as Python would write it.
  std::string argument(std::string_view op, size_t position) const;

  Trace trace{kr::Device()};

 private:
  std::vector<Tensor> inputs_;
};

/// fold_constants, with nothing to share.
void fold(Trace& trace);
