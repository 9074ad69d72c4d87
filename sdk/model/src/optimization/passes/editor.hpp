// How a pass rewrites a trace.
//
// Note [Rules]
// A pass is a rule, which is shown each call in order. It may look back at the calls that made the
// arguments, add calls, and name a tensor to stand for the result. Whatever is then unused goes.
//
// A rule need only keep the result's elements. The editor keeps the rest:
// - Calls that write or are random are shown to no rule, and stay in order.
// - A rule sees no earlier call whose arguments or results have been written since.
// - Memory is *pinned* if it is written, is an output, or has its strides read. Each tensor in it
//   keeps its strides and what it shares memory with: by a copy, or else by refusing the rewrite.
// - Any other tensor may get new strides, or come to share memory that is not written again.
#pragma once

#include "calls.hpp"

#include <deque>
#include <memory_resource>
#include <unordered_map>

namespace keyrail::model {

/// An argument for Editor::emit. A TensorId is a tensor, or None if it is `no_tensor`.
struct Argument : Term {
  Argument(TensorId id) : Term(id == no_tensor ? Term() : Term::of(id)) {}
  Argument(Term term) : Term(std::move(term)) {}
  template <class T>
  requires std::constructible_from<Value, const T&> Argument(const T& value)
      : Term(Term::constant(value)) {}
};

/// What stands for a call's results, in order. Those at the end that nothing uses may be left out.
/// With none, the call stays.
struct Replacement {
  Replacement() = default;
  Replacement(TensorId id) : tensors(id == no_tensor ? 0 : 1, id) {}

  std::vector<TensorId> tensors;
};

class Editor;
/// If it throws an Error, as it does when an operator refuses its arguments, the call stays.
using Rule = std::function<Replacement(Editor& editor, const TracedCall& call)>;

/// Applies the rule, and removes the calls that are not needed.
void rewrite(Trace& trace, const Rule& rule);

/// Each query takes `no_tensor` too, unless it is for a shape.
class Editor {
 public:
  const Trace& trace() const { return trace_; }
  /// Where the call that is being shown stands in the trace as it was.
  size_t index() const { return index_; }
  Tensor shape(TensorId id) const { return trace_.shape(id); }
  IntList sizes(TensorId id) const { return trace_.shape(id).sizes(); }
  DType dtype(TensorId id) const { return trace_.shape(id).dtype(); }

  /// The call that made it. Null if there is none, or if it would not give the same now.
  const TracedCall* producer(TensorId id) const;
  /// The same, if it is a call of `op`.
  const TracedCall* producer(TensorId id, std::string_view op) const;
  /// The same, if its results have only one use.
  const TracedCall* sole_producer(TensorId id, std::string_view op) const;
  /// By calls, earlier and later, and as an output.
  uint32_t uses(TensorId id) const { return id == no_tensor ? 0 : facts_[id].uses; }
  /// Greater for a tensor that is made later.
  int64_t time_of(TensorId id) const { return facts_[id].step; }
  bool is_pinned(TensorId id) const { return facts_[id].memory->is_pinned; }
  /// Whether it can be worked out before any run.
  bool is_constant(TensorId id) const;

  /// Whether the trace's device has a kernel of its own.
  bool has_kernel(const char* op, DType dtype);

  /// Adds a call, and gives its first result. It takes the site of `origin`, or of the shown call.
  TensorId emit(const char* op, std::initializer_list<Argument> arguments,
                const TracedCall* origin = nullptr);
  TensorId emit_list(const char* op, std::vector<Term> arguments);
  /// Adds a call like `origin`, with the arguments at these positions changed.
  TensorId emit_changed(const TracedCall& origin,
                        std::initializer_list<std::pair<size_t, Argument>> changes);
  TensorId add_constant(const Tensor& value);

 private:
  friend void rewrite(Trace& trace, const Rule& rule);

  struct Memory {
    /// The first tensor in it, if a call made it.
    TensorId root = no_tensor;
    bool is_pinned = false;
    uint32_t writes_to_come = 0;
    int64_t last_write = -1;
    /// For pinned memory, what has taken its place.
    const Memory* successor = this;
  };
  struct Facts {
    Memory* memory = nullptr;
    TensorId successor = no_tensor;
    uint32_t uses = 0;
    int64_t step = -1;
    /// For a constant, the longest chain of calls that leads to it.
    std::optional<uint32_t> constant_depth = {};
  };
  struct Step {
    TracedCall* call;
    bool has_effects;
    bool is_alive = true;
  };
  /// Thrown when pinned memory cannot be kept as it was. The trace is then left alone.
  struct Unfit {};

  explicit Editor(Trace& trace) : trace_(trace) {}

  void sweep(const Rule& rule);
  std::vector<Step> survey();
  void learn_tensors();
  void note_roots(const TracedCall& call);
  bool is_used(const TracedCall& call) const;
  void visit(Step step, const Rule& rule);
  std::vector<TensorId> consult(const Rule& rule, const TracedCall& original, int64_t now);
  void hand_over(TensorId original, TensorId current, TensorId replacement, int64_t now);
  TensorId successor_of(TensorId id) const;
  TracedCall* with_successors(TracedCall& call);
  void append(Step step);
  TensorId add_call(Operator op, std::vector<Term> arguments, const Site& site);
  bool may_replace(TensorId original, TensorId current, TensorId replacement, int64_t now) const;
  TensorId conformed(TensorId original, TensorId replacement, int64_t now);
  bool is_unclaimed(TensorId id, int64_t now) const;
  void drop_if_unused(int64_t step);

  Trace& trace_;
  size_t index_ = 0;
  std::vector<Facts> facts_;
  std::pmr::monotonic_buffer_resource pool_;
  std::pmr::unordered_map<const kr_storage*, Memory> memories_{&pool_};
  std::vector<Step> steps_;
  std::deque<TracedCall> added_;
  std::vector<std::tuple<std::string_view, DType, bool>> kernels_;
};

}  // namespace keyrail::model
