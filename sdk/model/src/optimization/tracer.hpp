#pragma once

#include "trace.hpp"

#include <keyrail/call.hpp>

#include <unordered_map>
#include <unordered_set>

namespace keyrail::model {

/// Makes a trace of the operators that the thread calls, and runs none of them. It fails at the
/// first that a trace cannot repeat. See Note [Traces].
class Tracer {
 public:
  /// A tensor that it is not told of is a weight. But a script also makes tensors from numbers in
  /// each run, so with `is_script` only constants are.
  Tracer(Device device, bool is_script) : trace_{device}, is_script_(is_script) {}

  void add_input(const Tensor& tensor);
  void record(const std::function<void()>& body);
  /// Whether the body left it as it came, so that it needs no output.
  bool is_weight(const Tensor& tensor) const;
  /// Whether any operator has been given it, or has made it.
  bool has_met(const Tensor& tensor) const { return ids_.contains(tensor.raw()); }
  /// Equal for tensors that share memory at the end of a run.
  const kr_storage* memory_of(const Tensor& tensor) const;
  /// Gives its index among the outputs. A copy is contiguous, and shares memory with nothing.
  size_t add_output(const Tensor& tensor, bool as_copy);

  struct Result {
    Trace trace;
    /// The weights that the trace takes as its last inputs, since runs write to them.
    std::vector<Tensor> state;
    /// Those whose elements it counts on.
    std::vector<Tensor> constants;
    /// For each input, whether a run writes to it.
    std::vector<bool> is_written;
  };
  Result finish() &&;

 private:
  class Listener;

  Results serve(Operator op, std::span<const kr_value> args, const Site& site);
  Term term_of(const kr_value& value);
  TensorId id_of(const Tensor& tensor);
  TensorId adopt(const Tensor& tensor);
  const TracedCall& append(TracedCall call);
  /// Really runs a call whose results are not tensors, if the weights alone decide them.
  Results evaluate(Operator op, std::span<const Term> arguments);
  Results present(const TracedCall& call, std::span<const kr_value> args);
  bool is_written(TensorId id) const { return written_.contains(trace_.memory(id)); }

  Trace trace_;
  bool is_script_;
  Device meta_{"meta"};
  /// Each tensor is kept alive, so that its address stays its own.
  std::unordered_map<const kr_tensor*, std::pair<Tensor, TensorId>> ids_;
  /// For each storage of weights, the one that their shapes share.
  std::unordered_map<const kr_storage*, Storage> shape_storages_;
  /// The index of the call that defines each tensor.
  std::unordered_map<TensorId, size_t> makers_;
  /// The memory that calls have written to so far.
  std::unordered_set<const kr_storage*> written_;
  /// The weights that `evaluate` has read.
  std::unordered_set<TensorId> read_;
  /// The weights that are a script's own numbers.
  std::unordered_set<TensorId> literals_;
  std::unordered_map<TensorId, size_t> output_indices_;
  size_t calls_heard_ = 0;
};

/// The bytes from a strided tensor's first element to the end of its last.
uint64_t extent_of(const Tensor& tensor);

}  // namespace keyrail::model
