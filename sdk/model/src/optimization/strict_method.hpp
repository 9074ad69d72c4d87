#pragma once

#include "loaded_model.hpp"
#include "optimizer.hpp"

#include <array>

namespace keyrail::model {

/// See kr_prepared_method. It owns all that a run needs, and copies inputs in and outputs out.
class StrictMethod : public kr_prepared_method {
 public:
  StrictMethod(const CallableMethod& method, std::span<const kr_value> examples);
  StrictMethod(const StrictMethod&) = delete;
  StrictMethod& operator=(const StrictMethod&) = delete;
  ~StrictMethod() = default;

  void run_into(std::span<const kr_value> inputs, std::span<kr_tensor* const> targets);

 private:
  /// What one run fills: the graph's outputs, and the state that is made of them.
  struct Outcome {
    /// It grows whenever anything else takes hold of a part.
    uint64_t count_references() const;

    std::vector<Tensor> outputs;
    script::Data state;
    uint64_t own_references = 0;
  };

  /// For one form of the model's state. A run reads the state that the run before left in one
  /// outcome, and fills the other.
  struct Stage {
    Outcome make_outcome() const;
    Outcome& free_outcome();

    std::unique_ptr<Specialization> specialization;
    std::vector<kr_tensor*> inputs = {};
    std::unique_ptr<Schedule> schedule = {};
    std::array<Outcome, 2> outcomes = {};
    /// Which of the graph's outputs the method returns.
    std::vector<size_t> results = {};
  };

  void add_stages(const Optimizer& optimizer, const Invocation& invocation);
  void add_stage(const Optimizer& optimizer, const Invocation& invocation);
  void warm_up(Stage& stage);
  void describe_outputs();
  Stage* find_stage();
  void check_call(std::span<const kr_value> inputs, std::span<kr_tensor* const> targets) const;
  void run_observed(std::span<const kr_value> inputs, std::span<kr_tensor* const> targets) const;

  const CallableMethod& method_;
  std::vector<Value> inputs_;
  /// Of their storages before a run, to tell which it writes to.
  std::vector<uint64_t> versions_;
  /// The same, as the method's parameters take them.
  script::Data arguments_;
  std::vector<Stage> stages_;
  Storage arena_;
  std::vector<Tensor> output_forms_;
  std::vector<kr_tensor_desc> descriptions_;
  std::vector<const kr_tensor_desc*> description_pointers_;
};

}  // namespace keyrail::model
