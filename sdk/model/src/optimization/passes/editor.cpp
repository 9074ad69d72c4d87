#include "editor.hpp"

#include "geometry.hpp"
#include "passing_errors.hpp"

namespace keyrail::model {
namespace {

// Each constant is worked out from the weights, so this keeps a long loop from taking square time.
constexpr uint32_t deepest_constant = 128;

std::vector<TensorId> results_of(const TracedCall& call) {
  std::vector<TensorId> results;
  for_each_tensor(call.results, [&](TensorId id) { results.push_back(id); });
  return results;
}

bool has_equal_strides(const Tensor& left, const Tensor& right) {
  return left.strides() == right.strides() && left.storage_offset() == right.storage_offset();
}

}  // namespace

void rewrite(Trace& trace, const Rule& rule) {
  try {
    Editor(trace).sweep(rule);
  } catch (const Editor::Unfit&) {
  }
}

// ---- For rules ----

const TracedCall* Editor::producer(TensorId id) const {
  if (id == no_tensor || facts_[id].step < 0) {
    return nullptr;
  }
  const Step& step = steps_[facts_[id].step];
  bool is_current = step.is_alive && !step.has_effects;
  const auto check = [&](TensorId used) {
    is_current = is_current && facts_[used].memory->last_write < facts_[id].step;
  };
  for_each_tensor(step.call->arguments, check);
  check(id);
  return is_current ? step.call : nullptr;
}

const TracedCall* Editor::producer(TensorId id, std::string_view op) const {
  const TracedCall* call = producer(id);
  return call != nullptr && is(*call, op) ? call : nullptr;
}

const TracedCall* Editor::sole_producer(TensorId id, std::string_view op) const {
  const TracedCall* call = producer(id, op);
  uint32_t total = 0;
  if (call != nullptr) {
    for_each_tensor(call->results, [&](TensorId result) { total += uses(result); });
  }
  return total == 1 ? call : nullptr;
}

bool Editor::is_constant(TensorId id) const {
  if (id == no_tensor || !facts_[id].constant_depth) {
    return false;
  }
  return facts_[id].step < 0 || !is_pinned(id);
}

bool Editor::has_kernel(const char* op, DType dtype) {
  for (const auto& [name, known_dtype, is_there] : kernels_) {
    if (known_dtype == dtype && name == op) {
      return is_there;
    }
  }
  const kr_operator* found = nullptr;
  auto route = sized<kr_route>();
  const bool is_there =
      api().find_operator(op, &found) == KR_OK &&
      api().find_route(found, trace_.device.raw(), dtype_set({dtype}), &route) == KR_OK &&
      route.kind == KR_ROUTE_NATIVE;
  kernels_.emplace_back(op, dtype, is_there);
  return is_there;
}

TensorId Editor::emit(const char* op, std::initializer_list<Argument> arguments,
                      const TracedCall* origin) {
  return add_call(Operator(op), {arguments.begin(), arguments.end()},
                  origin != nullptr ? origin->site : trace_.calls[index_].site);
}

TensorId Editor::emit_list(const char* op, std::vector<Term> arguments) {
  return add_call(Operator(op), std::move(arguments), trace_.calls[index_].site);
}

TensorId Editor::emit_changed(const TracedCall& origin,
                              std::initializer_list<std::pair<size_t, Argument>> changes) {
  std::vector<Term> arguments = origin.arguments;
  for (const auto& [position, argument] : changes) {
    arguments[position] = argument;
  }
  return add_call(origin.op, std::move(arguments), origin.site);
}

TensorId Editor::add_constant(const Tensor& value) {
  const TensorId id = trace_.add_weight(value);
  learn_tensors();
  return id;
}

TensorId Editor::add_call(Operator op, std::vector<Term> arguments, const Site& site) {
  TracedCall& call = added_.emplace_back(trace_.infer(op, std::move(arguments), site));
  learn_tensors();
  note_roots(call);
  for_each_tensor(call.arguments, [&](TensorId id) { ++facts_[id].uses; });
  append({&call, false});
  return result_of(call);
}

// ---- Keeping the facts ----

void Editor::learn_tensors() {
  while (facts_.size() < trace_.tensors.size()) {
    const auto id = static_cast<TensorId>(facts_.size());
    Facts& facts = facts_.emplace_back(Facts{&memories_[trace_.memory(id)]});
    if (trace_.tensors[id].weight) {
      facts.constant_depth = 0;
    }
  }
}

void Editor::note_roots(const TracedCall& call) {
  for_each_tensor(call.results, [&](TensorId id) {
    Memory* memory = facts_[id].memory;
    bool is_new = memory->root == no_tensor;
    for_each_tensor(call.arguments,
                    [&](TensorId used) { is_new &= facts_[used].memory != memory; });
    memory->root = is_new ? id : memory->root;
  });
}

bool Editor::is_used(const TracedCall& call) const {
  bool found = false;
  for_each_tensor(call.results, [&](TensorId id) { found |= facts_[id].uses > 0; });
  return found;
}

// Whether no call before the current one, and none after, has a use for its memory.
bool Editor::is_unclaimed(TensorId id, int64_t now) const {
  const Memory& memory = *facts_[id].memory;
  if (memory.root == no_tensor || facts_[memory.root].step >= now) {
    return memory.root != no_tensor;
  }
  bool is_argument = false;
  for_each_tensor(steps_[now].call->arguments, [&](TensorId used) { is_argument |= used == id; });
  return is_argument && memory.root == id && uses(id) == 1 && !memory.is_pinned &&
         steps_[facts_[id].step].call->results.size() == 1 &&
         steps_[facts_[id].step].call->results[0].is_tensor();
}

// Counts uses and pins memory. Gives a step for each call.
std::vector<Editor::Step> Editor::survey() {
  facts_.reserve(trace_.tensors.size() * 2);
  memories_.reserve(trace_.tensors.size());
  learn_tensors();
  const auto pin = [&](TensorId id) { facts_[id].memory->is_pinned = true; };
  for (const TensorId id : trace_.outputs) {
    ++facts_[id].uses;
    pin(id);
  }
  std::pmr::unordered_map<const kr_operator*, bool> are_plain(&pool_);
  std::vector<Step> steps(trace_.calls.size());
  for (size_t i = steps.size(); i-- > 0;) {
    TracedCall& call = trace_.calls[i];
    const auto [known, is_new] = are_plain.try_emplace(call.op.raw());
    const bool is_plain = is_new ? (known->second = is_always_plain(call.op)) : known->second;
    const bool must_run = !is_plain && has_effects(call);
    steps[i] = {&call, must_run, must_run || is_used(call)};
    if (!steps[i].is_alive) {
      continue;
    }
    note_roots(call);
    for_each_tensor(call.arguments, [&](TensorId id) { ++facts_[id].uses; });
    if (!is_plain && reads_layout(call)) {
      for_each_tensor(call.arguments, pin);
    }
    for (const TensorId id : must_run ? written_by(call) : std::vector<TensorId>()) {
      ++facts_[id].memory->writes_to_come;
      pin(id);
    }
  }
  return steps;
}

void Editor::append(Step step) {
  const auto now = static_cast<int64_t>(steps_.size());
  steps_.push_back(step);
  bool is_known = !step.has_effects;
  uint32_t depth = 1;
  for_each_tensor(step.call->arguments, [&](TensorId id) {
    is_known = is_known && is_constant(id);
    depth = std::max(depth, facts_[id].constant_depth.value_or(0) + 1);
  });
  for_each_tensor(step.call->results, [&](TensorId id) {
    facts_[id].step = now;
    if (is_known && depth <= deepest_constant) {
      facts_[id].constant_depth = depth;
    }
  });
  for (const TensorId id : step.has_effects ? written_by(*step.call) : std::vector<TensorId>()) {
    facts_[id].memory->last_write = now;
    --facts_[id].memory->writes_to_come;
  }
}

void Editor::drop_if_unused(int64_t step) {
  for (std::vector<int64_t> pending = {step}; !pending.empty();) {
    Step& next = steps_[pending.back()];
    pending.pop_back();
    if (next.is_alive && !next.has_effects && !is_used(*next.call)) {
      next.is_alive = false;
      for_each_tensor(next.call->arguments, [&](TensorId id) {
        if (--facts_[id].uses == 0 && facts_[id].step >= 0) {
          pending.push_back(facts_[id].step);
        }
      });
    }
  }
}

// ---- The sweep ----

TensorId Editor::successor_of(TensorId id) const {
  return facts_[id].successor != no_tensor ? facts_[id].successor : id;
}

// The call itself, or one like it on the tensors that have replaced its arguments.
TracedCall* Editor::with_successors(TracedCall& call) {
  bool is_changed = false;
  bool keeps_strides = true;
  for_each_tensor(call.arguments, [&](TensorId id) {
    if (const TensorId successor = facts_[id].successor; successor != no_tensor) {
      is_changed = true;
      keeps_strides = keeps_strides && has_equal_strides(trace_.shape(id), trace_.shape(successor));
    }
  });
  if (!is_changed) {
    return &call;
  }
  TracedCall& changed = added_.emplace_back(call);
  for_each_tensor(changed.arguments, [&](TensorId& id) { id = successor_of(id); });
  bool shares_memory = false;
  for_each_tensor(call.results,
                  [&](TensorId id) { shares_memory |= facts_[id].memory->root != id; });
  if (keeps_strides && !shares_memory) {
    return &changed;
  }
  try {
    changed = trace_.infer(call.op, std::move(changed.arguments), call.site);
  } catch (const Error& error) {
    rethrow_if_passing(error);
    throw Unfit();
  }
  learn_tensors();
  note_roots(changed);
  return &changed;
}

// `original` is a result in the trace as it was, and `current` is what its call gives now.
bool Editor::may_replace(TensorId original, TensorId current, TensorId replacement,
                         int64_t now) const {
  if (replacement == no_tensor) {
    return uses(current) == 0;
  }
  if (coincide(trace_.shape(current), trace_.shape(replacement))) {
    return true;
  }
  if (!has_same_type(trace_.shape(current), trace_.shape(replacement))) {
    return false;
  }
  return is_pinned(original)
             ? facts_[original].memory->root == original && is_unclaimed(replacement, now)
             : facts_[replacement].memory->writes_to_come == 0;
}

// What can stand for a tensor in pinned memory.
TensorId Editor::conformed(TensorId original, TensorId replacement, int64_t now) {
  const Tensor wanted = shape(original);
  Memory& memory = *facts_[original].memory;
  if (memory.root == original) {
    if (!is_unclaimed(replacement, now) || !has_same_layout(wanted, shape(replacement))) {
      const Dims order = memory_order(wanted);
      const bool is_plain = wanted.is_contiguous();
      replacement = is_plain ? replacement : emit("aten::permute", {replacement, order});
      replacement = emit("aten::clone", {replacement, MemoryFormat::contiguous});
      replacement =
          is_plain ? replacement : emit("aten::permute", {replacement, inverse_of(order)});
    }
    Memory& successor = *facts_[replacement].memory;
    successor.is_pinned = true;
    successor.writes_to_come = memory.writes_to_come;
    memory.successor = &successor;
  }
  if (facts_[replacement].memory != memory.successor ||
      !has_same_layout(wanted, shape(replacement))) {
    throw Unfit();
  }
  return replacement;
}

// What the rule offers for each result of the current call. Empty if the call is to stay.
std::vector<TensorId> Editor::consult(const Rule& rule, const TracedCall& original, int64_t now) {
  const TracedCall& current = *steps_[now].call;
  std::vector<TensorId> offered;
  try {
    offered = rule(*this, current).tensors;
  } catch (const Error& error) {
    rethrow_if_passing(error);
  }
  if (offered.empty()) {
    return {};
  }
  const std::vector<TensorId> originals = results_of(original);
  const std::vector<TensorId> results = results_of(current);
  offered.resize(results.size(), no_tensor);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!may_replace(originals[i], results[i], offered[i], now)) {
      return {};
    }
  }
  return offered;
}

void Editor::hand_over(TensorId original, TensorId current, TensorId replacement, int64_t now) {
  const uint32_t count = std::exchange(facts_[current].uses, 0);
  if (replacement == no_tensor || replacement == original) {
    facts_[current].uses = count;
    return;
  }
  if (is_pinned(original)) {
    replacement = conformed(original, replacement, now);
  } else if (facts_[replacement].memory->writes_to_come > 0) {
    throw Unfit();
  }
  facts_[replacement].uses += count;
  facts_[original].successor = replacement;
}

void Editor::visit(Step step, const Rule& rule) {
  const auto now = static_cast<int64_t>(steps_.size());
  const TracedCall& original = *step.call;
  step.call = with_successors(*step.call);
  append(step);
  std::vector<TensorId> originals;
  std::vector<TensorId> results;
  if (step.call != &original) {
    originals = results_of(original);
    results = results_of(*step.call);
    for (size_t i = 0; i < results.size(); ++i) {
      const uint32_t count = std::exchange(facts_[originals[i]].uses, 0);
      facts_[results[i]].uses = count;
    }
  }
  const auto offered = step.has_effects ? std::vector<TensorId>() : consult(rule, original, now);
  if (!offered.empty() && results.empty()) {
    originals = results = results_of(original);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    hand_over(originals[i], results[i], offered.empty() ? results[i] : offered[i], now);
  }
  for (auto added = static_cast<int64_t>(steps_.size()); added-- > now;) {
    drop_if_unused(added);
  }
}

void Editor::sweep(const Rule& rule) {
  const std::vector<Step> given = survey();
  steps_.reserve(given.size() * 2);
  for (index_ = 0; index_ < given.size(); ++index_) {
    if (given[index_].is_alive) {
      visit(given[index_], rule);
    }
  }
  std::vector<TracedCall> calls;
  calls.reserve(steps_.size());
  for (const Step& step : steps_) {
    if (step.is_alive) {
      calls.push_back(std::move(*step.call));
    }
  }
  trace_.calls = std::move(calls);
  for (TensorId& id : trace_.outputs) {
    id = successor_of(id);
  }
}

}  // namespace keyrail::model
