#pragma once

#include "execution/input_checks.hpp"
#include "execution/plan.hpp"
#include "execution/process_mutex.hpp"
#include "interface.hpp"
#include "loaded_model.hpp"
#include "optimization/optimizer.hpp"

#include <mutex>

namespace keyrail::model {

/// An exported function that is ready to run on its model's device.
class LoadedMethod : public CallableMethod {
 public:
  LoadedMethod(Function function, const kr_model& model);
  /// Shares the weights of `original`, and copies those that runs write to.
  LoadedMethod(const LoadedMethod& original, const kr_model& model);

  void run(std::span<const kr_value> arguments, kr_value* results) const override;
  ValueTree call(const kr_tree& arguments) const override;
  std::vector<Value> sample_inputs() const override { return function_.sample_inputs(); }
  std::string graph(kr_graph_format format) const override;
  void examine(std::span<const kr_value> arguments, const Examiner& examine) const override;

 private:
  /// The last step of loading, once the weights are on the device.
  void plan(const Aliasing& aliasing);
  Function with_copied_state() const;
  /// On the model's device, and with the strides that the graph needs.
  Tensor prepare(size_t index, const Tensor& given) const;
  /// Checks the arguments, and gives them as the graph takes them.
  script::Data read(std::span<const kr_value> arguments) const;
  /// Gives a tuple of the results.
  Datum run_as_written(script::Data inputs, const Progress& progress) const;

  Function function_;
  const kr_model& model_;
  Interface input_side_;
  Interface output_side_;
  InputChecks checks_;
  Plan plan_;
  /// For each input: the order of dimensions that it must have, or NULL.
  std::vector<const std::vector<int64_t>*> input_orders_;
  bool has_state_ = false;
  Invocation::Body body_ = std::bind_front(&LoadedMethod::run_as_written, this);
  mutable Optimizer optimizer_;
  /// Recursive, since a mode or a progress callback may run the model again.
  mutable ProcessMutex<std::recursive_mutex> state_mutex_;
};

}  // namespace keyrail::model
