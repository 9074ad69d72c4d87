// A graph, with what its callers must know.
#pragma once

#include "graph.hpp"

#include <keyrail/model.h>

#include <functional>

namespace keyrail::model {

/// How a function's flat inputs or outputs nest.
struct Nesting {
  kr_structure_kind kind = KR_STRUCTURE_LEAF;
  /// Its dict key, field name or parameter name. May be empty.
  std::string key = {};
  /// The whole way to it in Python: "table['b']".
  std::string path = {};
  std::vector<Nesting> children = {};
};

/// Depth first.
std::vector<const Nesting*> leaves_of(const Nesting& nesting);

/// Bounds on every input size that has this form. Both are inclusive.
struct Range {
  Linear form;
  int64_t min;
  int64_t max;
};

/// A condition on the inputs, without which the graph would compute the wrong thing.
struct Guard {
  /// A size of an input or, with no `dim`, an input that is a number.
  struct Source {
    size_t input;
    std::optional<int64_t> dim;
  };

  Expression condition;
  /// One of each for every symbol in the condition.
  std::vector<Source> sources;
  std::vector<std::string> symbols;
};

struct Function {
  std::string name;
  /// Its body has a parameter for each input and a result for each output. A parameter that is a
  /// constant must be given that value.
  Graph graph;
  /// A tuple with one child for each parameter in Python.
  Nesting parameters;
  Nesting result;
  std::vector<Range> ranges;
  std::vector<Guard> guards;
  /// Reads the inputs that were saved with it, or fails.
  std::function<std::vector<Value>()> sample_inputs;
};

}  // namespace keyrail::model
