// Working out a constant, on the trace's device.
#pragma once

#include "editor.hpp"

namespace keyrail::model {

/// The calls that lead from weights to a tensor for which Editor::is_constant holds.
class Recipe {
 public:
  Recipe(const Editor& editor, TensorId goal);

  /// Each value on the way is freed after its last use.
  Tensor evaluate() const;
  /// Equal only for recipes that give equal values, as long as `weights()` are alive.
  std::string key() const;
  std::vector<Tensor> weights() const;

 private:
  const Trace& trace_;
  TensorId goal_;
  std::vector<TensorId> weights_;
  std::vector<const TracedCall*> calls_;
};

/// The number that the argument is, or that each element of a small constant there is.
std::optional<double> uniform_value(const Editor& editor, const TracedCall& call, size_t position);

}  // namespace keyrail::model
