// Note [Passing a call on]
// A step that has had its turn is switched off for the thread while the call goes on: a mode by
// being off its stack, any other by its key being suspended. So passing a call on is calling again,
// and a handler's own calls meet exactly the steps that come after it.
#include "dispatch/interposers.hpp"

#include <optional>
#include <utility>

#include "dispatch/arguments.hpp"
#include "dispatch/choice.hpp"
#include "dispatch/dispatcher.hpp"
#include "dispatch/modes.hpp"
#include "dispatch/subclasses.hpp"

namespace keyrail::core {

/// A step's turn with a call. All the modes of one level share it.
struct Visit {
  Frame& frame;
  kr_key_set step;
  /// How the thread stood before the step.
  kr_key_set suspended = this_thread.suspended;
  /// The mode that has the call now.
  ModeEntry* entry = nullptr;
};

namespace {

// Gives whether the handler served the call.
bool visit_handler(Visit visit, const std::string& plugin, kr_closure handler, kr_key_set suspend) {
  Frame& frame = visit.frame;
  if (is_traced()) [[unlikely]] {
    trace_handler(frame, visit.step, plugin);
  }
  const Nested nested(suspend);
  Visit* outer = std::exchange(frame.visit, &visit);
  const kr_status status = frame.invoke(plugin, handler);
  frame.visit = outer;
  if (status == KR_DECLINED) {
    return false;
  }
  check_served(frame, plugin, status);
  return true;
}

// `step` is KR_KEY_OVERRIDE or KR_KEY_WRAPPER.
void visit_subclasses(Frame& frame, kr_key_set step) {
  const bool wrappers = step == KR_KEY_WRAPPER;
  std::vector<std::string> declined;
  for (const Type* type : subclasses_in(frame.arguments(), step)) {
    if (visit_handler({frame, step}, type->plugin,
                      wrappers ? type->def.dispatch : type->def.override,
                      wrappers ? keys_before_choice : 0)) {
      return;
    }
    declined.push_back(type->name);
  }
  raise(KR_ERROR_TYPE, "no implementation takes these types: ", declined);
}

[[gnu::noinline]] void hand_to_overrides(Frame& frame, const kr_mode& declined) {
  if ((active_keys(frame.keys) & KR_KEY_OVERRIDE) == 0) {
    raise(KR_ERROR_TYPE, "the mode \"", declined.name,
          "\" declined the call, and no argument overrides it");
  }
  visit_subclasses(frame, KR_KEY_OVERRIDE);
}

inline kr_status proceed_below_mode(Visit& visit, const kr_value* args, kr_value* results) noexcept;

// Ends the turn of a mode that did anything but give the one tensor that was expected.
[[gnu::noinline]] kr_status conclude_mode(Visit& visit, ModeEntry& entry,
                                          kr_status status) noexcept {
  Frame& frame = visit.frame;
  status = shielded([&] {
    if (status != KR_DECLINED) {
      check_results(frame, entry.mode->plugin, status);
      return;
    }
    const StackTop below(entry.mode->instance.level, entry.below);
    if (visit.step == KR_KEY_FUNCTION_MODE) {
      hand_to_overrides(frame, *entry.mode);
    } else {
      const Nested nested(0);
      check(proceed_below_mode(visit, frame.args, frame.results));
    }
  });
  frame.kernel = nullptr;
  return status == KR_OK ? KR_OK : abandon(*frame.op, frame.results);
}

template <kr_level level>
kr_status visit_mode_with_care(Visit& visit) noexcept;

// Gives the call to the top mode of a level. Every mode of every call pays for this function, so
// it throws nothing and leaves all that is rare to the two beside it.
template <kr_level level>
kr_status visit_mode(Visit& visit) noexcept {
  ThreadState& thread = this_thread;
  ModeEntry& entry = *thread.modes[level];
  if (entry.mode->needs_turn() || thread.depth >= Nested::max_depth) [[unlikely]] {
    return visit_mode_with_care<level>(visit);
  }
  if (is_traced()) [[unlikely]] {
    trace_mode(visit.frame, *entry.mode);
  }
  ModeEntry* outer = std::exchange(visit.entry, &entry);
  take_off(level, entry);
  ++thread.depth;
  const kr_status status = visit.frame.invoke(entry.mode->plugin, entry.mode->instance.handler);
  --thread.depth;
  put_back(level, entry);
  visit.entry = outer;
  if (!gave_one_tensor(visit.frame, status)) [[unlikely]] {
    return conclude_mode(visit, entry, status);
  }
  visit.frame.kernel = nullptr;
  return KR_OK;
}

template <kr_level level>
[[gnu::noinline]] kr_status visit_mode_with_care(Visit& visit) noexcept {
  const kr_status status = shielded([&] {
    Nested::require_room();
    const Turn turn(*this_thread.modes[level]);
    return visit_mode<level>(visit);
  });
  return status == KR_OK ? KR_OK : abandon(*visit.frame.op, visit.frame.results);
}

// The first mode of a level.
template <kr_level level>
[[gnu::always_inline]] inline kr_status visit_modes(Frame& frame) noexcept {
  Visit visit{frame, key_of(level)};
  frame.visit = &visit;
  this_thread.suspended |= level == KR_LEVEL_DISPATCH ? keys_before_choice : 0;
  const kr_status status = visit_mode<level>(visit);
  this_thread.suspended = visit.suspended;
  frame.visit = nullptr;
  return status;
}

bool visit_keys(Frame& frame, kr_key_set active) {
  const Steps* current = steps.load(std::memory_order_acquire);
  if (current == nullptr) {
    return false;
  }
  kr_key_set passed = KR_KEY_FUNCTION_MODE | KR_KEY_OVERRIDE;
  for (const Key* key : current->keys) {
    passed |= key->bit;
    if ((active & key->bit) != 0 &&
        visit_handler({frame, key->bit}, key->plugin, key->handler, passed)) {
      return true;
    }
  }
  return false;
}

[[gnu::noinline]] void visit_wrappers(Frame& frame) {
  if ((active_keys(frame.keys) & KR_KEY_WRAPPER) == 0) {
    raise(KR_ERROR_TYPE, "a tensor of the wrapper type ",
          subclasses_in(frame.arguments(), KR_KEY_WRAPPER).front()->name,
          " reached a kernel, but has no storage; dispatch is switched off");
  }
  visit_subclasses(frame, KR_KEY_WRAPPER);
}

// The steps after the dispatch modes.
[[gnu::always_inline]] inline void serve(Frame& frame) {
  if ((frame.keys & KR_KEY_WRAPPER) != 0) [[unlikely]] {
    visit_wrappers(frame);
  } else {
    const Nested unseen(keys_before_choice | KR_KEY_DISPATCH_MODE);
    run_kernel(frame, *frame.kernel);
  }
}

[[gnu::noinline]] kr_status serve_below_modes(Visit& visit) noexcept {
  Frame& frame = visit.frame;
  frame.visit = nullptr;
  const kr_status status = shielded([&] { serve(frame); });
  frame.visit = &visit;
  frame.kernel = nullptr;
  frame.argument_count = frame.op->argument_count;
  return status == KR_OK ? KR_OK : abandon(*frame.op, frame.results);
}

const kr_tensor* tensor_in(const kr_value& slot) {
  return slot.kind == KR_KIND_TENSOR ? slot.as.tensor : nullptr;
}

[[gnu::always_inline]] inline bool slots_are_as_chosen(const Frame& frame) {
  if (frame.op->result_count == 1) [[likely]] {
    return tensor_in(*frame.results) == frame.chosen_slots[0];
  }
  return std::equal(
      frame.results, frame.results + frame.op->result_count, frame.chosen_slots.begin(),
      [](const kr_value& slot, const kr_tensor* chosen) { return tensor_in(slot) == chosen; });
}

// The choice stands for the very call that it was made for, once. Anything else is a new call.
[[gnu::always_inline]] inline kr_status proceed_below_mode(Visit& visit, const kr_value* args,
                                                           kr_value* results) noexcept {
  Frame& frame = visit.frame;
  if (frame.kernel == nullptr || args != frame.args || results != frame.results ||
      !slots_are_as_chosen(frame)) [[unlikely]] {
    frame.kernel = nullptr;
    return call(frame.op, args, frame.op->argument_count, results);
  }
  return (active_keys(0) & KR_KEY_DISPATCH_MODE) != 0 ? visit_mode<KR_LEVEL_DISPATCH>(visit)
                                                      : serve_below_modes(visit);
}

// Runs `body` on a frame whose arguments have the kinds that the schema names.
void with_fitting_arguments(Frame& frame, void (*body)(Frame&)) {
  if (frame.fits_schema) {
    body(frame);
    return;
  }
  const Converted converted(frame);
  Frame fitting(frame.called(), converted.data(), frame.results);
  survey(fitting);
  place(fitting);
  body(fitting);
}

// Withdraws the destinations that share a storage with an argument.
void keep_arguments_whole(Frame& frame) {
  for (kr_value& slot : std::span(frame.results, frame.op->result_count)) {
    const kr_tensor* destination = tensor_in(slot);
    bool is_shared = false;
    for (size_t i = 0; destination != nullptr && i < frame.op->argument_count; ++i) {
      for_each_tensor(frame.args[i], [&](const kr_tensor& argument) {
        is_shared |= argument.storage == destination->storage;
      });
    }
    if (is_shared) {
      release_value(&slot);
    }
  }
}

void choose_and_descend(Frame& frame) {
  const kr_key_set active = active_keys(frame.keys);
  if ((active & KR_KEY_DISPATCH_MODE) != 0 && !modes_allow_in_place()) {
    keep_arguments_whole(frame);
  }
  const bool claimed =
      (active & KR_KEY_WRAPPER) != 0 && wrapper_claims(frame.arguments(), *frame.op);
  if (const kr_closure* formula = claimed ? nullptr : choose(frame)) {
    run_formula(frame, *formula, keys_before_choice);
    return;
  }
  if ((active & KR_KEY_DISPATCH_MODE) == 0) {
    serve(frame);
    return;
  }
  std::transform(frame.results, frame.results + frame.op->result_count, frame.chosen_slots.begin(),
                 tensor_in);
  check(visit_modes<KR_LEVEL_DISPATCH>(frame));
}

void run_decomposition(Frame& frame) {
  const Operator& op = frame.called();
  run_formula(frame, apply_shape_rule(frame) ? op.decomposition : adapter_of(op), 0);
}

[[gnu::noinline]] kr_status proceed_below_override(const kr_operator& op, const kr_value* args,
                                                   kr_value* results) noexcept {
  const kr_key_set outer = this_thread.suspended;
  this_thread.suspended |= KR_KEY_FUNCTION_MODE | KR_KEY_OVERRIDE;
  const kr_status status = call(&op, args, op.argument_count, results);
  this_thread.suspended = outer;
  return status;
}

kr_status refuse_outside_handler() {
  return fail(KR_ERROR_VALUE, "only a mode, a key or a subclass can pass its call on");
}

}  // namespace

void interpose(Frame& frame) {
  if ((this_thread.keys & key_first_call) != 0) {
    enter_ambient_modes();
  }
  place(frame);
  const kr_key_set active = active_keys(frame.keys);
  if ((active & KR_KEY_FUNCTION_MODE) != 0) {
    check(visit_modes<KR_LEVEL_FUNCTION>(frame));
  } else if ((active & KR_KEY_OVERRIDE) != 0) {
    visit_subclasses(frame, KR_KEY_OVERRIDE);
  } else if ((active & KR_PLUGIN_KEYS) == 0 || !visit_keys(frame, active)) {
    with_fitting_arguments(frame, choose_and_descend);
  }
}

kr_status call_under_function_mode(const Operator& op, const kr_value* args, kr_value* results,
                                   kr_device device) noexcept {
  Frame frame(op, args, results);
  frame.device = device;
  frame.stream = current_stream(device);
  return visit_modes<KR_LEVEL_FUNCTION>(frame);
}

kr_status call_under_dispatch_mode(const Operator& op, const kr_value* args, kr_value* results,
                                   kr_device device, const Kernel& kernel) noexcept {
  Frame frame(op, args, results);
  frame.device = device;
  frame.stream = current_stream(device);
  frame.allocates = true;
  const kr_status status = shielded([&]() -> kr_status {
    if (!apply_shape_rule(frame)) [[unlikely]] {
      run_formula(frame, adapter_of(op), keys_before_choice);
      return KR_OK;
    }
    frame.kernel = &kernel;
    frame.chosen_slots[0] = tensor_in(*results);
    return visit_modes<KR_LEVEL_DISPATCH>(frame);
  });
  return status == KR_OK ? KR_OK : abandon(op, results);
}

kr_status proceed(const kr_call* call, const kr_value* args, kr_value* results) noexcept {
  Visit* visit = call != nullptr ? Context::of(call).visit : nullptr;
  if (visit == nullptr) [[unlikely]] {
    return refuse_outside_handler();
  }
  if (visit->step == KR_KEY_DISPATCH_MODE) {
    return proceed_below_mode(*visit, args, results);
  }
  if (visit->step == KR_KEY_OVERRIDE) {
    return proceed_below_override(*call->op, args, results);
  }
  // The very same call needs no new survey.
  if (visit->step == KR_KEY_FUNCTION_MODE && (active_keys(0) & KR_KEY_FUNCTION_MODE) != 0 &&
      args == visit->frame.args && results == visit->frame.results) {
    return visit_mode<KR_LEVEL_FUNCTION>(*visit);
  }
  return core::call(call->op, args, call->op->argument_count, results);
}

kr_status decompose(const kr_call* call, const kr_value* args, kr_value* results) noexcept {
  if (call == nullptr || Context::of(call).visit == nullptr) {
    return refuse_outside_handler();
  }
  if ((args == nullptr && call->op->argument_count > 0) ||
      (results == nullptr && call->op->result_count > 0)) {
    return fail(KR_ERROR_VALUE, "a call's arguments or result slots are NULL");
  }
  Frame& outer = Context::of(call).visit->frame;
  if (outer.called().decomposition.function == nullptr) {
    return KR_DECLINED;
  }
  outer.kernel = nullptr;  // the slots will no longer be what the choice left in them
  const kr_status status = shielded([&] {
    const Visit& visit = *outer.visit;
    const Nested nested(0);
    const bool after_choice = (visit.step & keys_before_choice) == 0;
    this_thread.suspended = visit.suspended | (after_choice ? keys_before_choice : 0);
    std::optional<StackTop> with_mode;
    if (visit.entry != nullptr) {
      with_mode.emplace(visit.entry->mode->instance.level, visit.entry);
    }
    Frame frame(outer.called(), args, results);
    survey(frame);
    place(frame);
    with_fitting_arguments(frame, run_decomposition);
  });
  return status == KR_OK ? KR_OK : abandon(*outer.op, results);
}

}  // namespace keyrail::core
