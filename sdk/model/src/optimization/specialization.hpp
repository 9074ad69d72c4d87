#pragma once

#include "execution/plan.hpp"
#include "graph/function.hpp"
#include "passes/passes.hpp"
#include "pattern.hpp"

namespace keyrail::model {

/// One call of a method.
struct Invocation {
  /// Runs the method as it was written.
  using Body = std::function<Datum(script::Data arguments, const Progress& progress)>;

  std::span<const Datum> arguments;
  /// Whether the first is the object that holds the model's state.
  bool has_receiver;
  bool is_script;
  const Body& body;
  const Progress& progress;
};

/// A method, traced and optimised for arguments of one form in one state of its model.
class Specialization {
 public:
  enum class Outputs {
    /// They share memory with each other and with the inputs as they do in a plain run.
    as_written,
    /// Each tensor that it returns or stores is contiguous and has memory of its own.
    separate,
  };

  /// Changes nothing in the model. Fails, with the reason, if the method cannot be traced.
  Specialization(const Invocation& invocation, const Settings& settings, Folds& folds,
                 Outputs outputs);
  Specialization(const Specialization&) = delete;
  Specialization& operator=(const Specialization&) = delete;
  ~Specialization() = default;

  size_t input_count() const { return is_written_.size(); }
  size_t output_count() const { return function_.graph.body.results.size(); }
  bool writes_to(size_t input) const { return is_written_[input]; }
  bool writes_to_inputs() const { return writes_to_inputs_; }
  bool changes_state() const { return !updates_.empty(); }
  /// Whether it stores a copy in the state, where a plain run would store a tensor that shares
  /// memory with another part of it.
  bool splits_state() const { return splits_state_; }

  /// Whether it serves this call. If so `inputs` holds the graph's, borrowed. It allocates nothing.
  bool match(std::span<const Datum> arguments, std::span<kr_tensor*> inputs) const;
  /// False for ever once a weight that it counts on has been written.
  bool has_current_weights() const;

  const Function& function() const { return function_; }
  const Plan& plan() const { return plan_; }
  /// Runs the graph through the dispatcher.
  std::vector<Tensor> run(std::span<kr_tensor* const> inputs, const Settings& settings) const;

  const Pattern& result() const { return *result_; }
  /// The new value of each slot of the state that a run sets.
  script::Data next_state(std::span<const Tensor> outputs) const;
  /// What those slots hold now.
  script::Data present_state() const;
  void set_state(std::span<const Datum> values) const;

 private:
  class Builder;

  /// A list, a dict or an object in the state, and what it must hold.
  struct Watched {
    Datum container;
    std::vector<Pattern> parts;
  };
  struct Constant {
    Tensor tensor;
    const kr_storage* storage;
    uint64_t version;
  };
  struct Update {
    Datum object;
    size_t slot;
    Pattern value;
  };

  bool overlap(const kr_storage* left, const kr_storage* right) const;
  bool are_apart(std::span<kr_tensor* const> inputs) const;

  std::vector<Pattern> arguments_;
  std::vector<Watched> state_;
  std::vector<Constant> constants_;
  /// The last inputs: weights that runs write to. With the form of each.
  std::vector<std::pair<Datum, Pattern>> written_weights_;
  /// The weights that no operator gets. The method may still have read their forms.
  std::vector<std::pair<Datum, Pattern>> idle_weights_;
  std::vector<bool> is_written_;
  bool writes_to_inputs_ = false;
  bool splits_state_ = false;
  /// Whether the handles of its device's storages are addresses.
  bool has_addresses_;
  /// The inputs whose offset the graph takes to be 0.
  std::vector<size_t> unshifted_;

  Function function_;
  std::unique_ptr<Aliasing> aliasing_;
  Plan plan_;
  std::optional<Pattern> result_;
  std::vector<Update> updates_;
};

}  // namespace keyrail::model
