#pragma once

#include "execution/input_checks.hpp"
#include "execution/plan.hpp"
#include "execution/settings.hpp"
#include "interface.hpp"

#include <mutex>

namespace keyrail::model {

/// A function that is ready to run on its device. The C API hands out its base.
class LoadedMethod : public kr_method {
 public:
  LoadedMethod(Function function, const Settings& settings);

  const Function& function() const { return function_; }
  /// Stores an owned value in each of `results`.
  void run(std::span<const kr_value> arguments, kr_value* results) const;

 private:
  /// On the model's device, and with the strides that the graph needs.
  Tensor prepare(size_t index, const Tensor& given) const;

  Function function_;
  Settings settings_;
  Interface input_side_;
  Interface output_side_;
  InputChecks checks_;
  Plan plan_;
  /// For each input: the order of dimensions that it must have, or NULL.
  std::vector<const std::vector<int64_t>*> input_orders_;
  bool has_state_ = false;
  /// Recursive, since a mode or a progress callback may run the model again.
  mutable std::recursive_mutex state_mutex_;
};

}  // namespace keyrail::model
