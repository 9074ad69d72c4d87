#include "dispatch/modes.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "dispatch/ancestors.hpp"
#include "dispatch/mode_scopes.hpp"
#include "dispatch/mode_spec.hpp"
#include "loader/search_path.hpp"
#include "registry/lock.hpp"
#include "registry/lookup.hpp"
#include "registry/plugin.hpp"
#include "sized.hpp"

namespace keyrail::core {
namespace {

struct ReleaseMode {
  void operator()(kr_mode* mode) const { release_mode(mode); }
};
using OwnedMode = std::unique_ptr<kr_mode, ReleaseMode>;

kr_mode* checked(OwnedMode mode) {
  required(mode->instance.handler.function, "a mode's handler");
  if (mode->instance.level != KR_LEVEL_FUNCTION && mode->instance.level != KR_LEVEL_DISPATCH) {
    raise(KR_ERROR_VALUE, "the mode \"", mode->name, "\" has the unknown level ",
          mode->instance.level);
  }
  return mode.release();
}

// A fork cannot wait for a handler to return, so a child may inherit a mutex that is locked.
std::recursive_mutex& mutex_of(kr_mode& mode) {
  if (mode.fork_depth != fork_depth()) [[unlikely]] {
    const RegistryLock lock;
    if (mode.fork_depth != fork_depth()) {
      std::construct_at(&mode.mutex);
      mode.fork_depth = fork_depth();
    }
  }
  return mode.mutex;
}

// The tops of the stacks that KEYRAIL_MODES describes. Written once, under the registry's lock.
std::array<ModeEntry*, 2> ambient_tops{};
kr_key_set ambient_switches = 0;
std::atomic<bool> ambient_modes_made = false;

void leave_ambient_modes() {
  for (const ModeEntry* entry : ambient_tops) {
    for (; entry != nullptr; entry = entry->below) {
      if (shielded([&] { run_leave(*entry->mode); }) == KR_FAILED) {
        warn(last_error()->message);
      }
    }
  }
}

void make_ambient_modes() {
  const RegistryLock lock;
  if (ambient_modes_made) {
    return;
  }
  std::vector<OwnedMode> modes;
  try {
    for (const std::string& spec : split_mode_list(setting("KEYRAIL_MODES"))) {
      modes.emplace_back(create_mode(spec, {}));
    }
  } catch (const Failure&) {
    raise(last_error()->kind, "in KEYRAIL_MODES: ", last_error()->message);
  }
  for (OwnedMode& mode : modes) {
    ambient_switches |= mode->switches_off;
    if (mode->instance.level != KR_LEVEL_SWITCH) {
      ModeEntry*& top = ambient_tops[mode->instance.level];
      top = new ModeEntry{mode.release(), top, ModeEntry::ambient};
    }
  }
  if (!modes.empty()) {
    std::atexit(leave_ambient_modes);
  }
  ambient_modes_made = true;
}

}  // namespace

SharedMode::SharedMode(kr_mode* mode) : mode_(mode) { ++mode->references; }

void set_any_top(kr_level level, ModeEntry* entry) noexcept {
  if (level == KR_LEVEL_SWITCH) {
    this_thread.modes[level] = entry;
  } else {
    set_top(level, entry);
  }
}

void Turn::take(const ModeEntry& entry) {
  const bool is_function = entry.mode->instance.level == KR_LEVEL_FUNCTION;
  const ModeEntry* later = is_function ? this_thread.modes[KR_LEVEL_DISPATCH] : nullptr;
  for (bool has_more = true; has_more;) {
    kr_mode* lowest = nullptr;
    has_more = false;
    for (const ModeEntry* next : {&entry, later}) {
      for (; next != nullptr; next = next->below) {
        if (next->mode->needs_turn() && next->mode != lowest) {
          has_more = lowest != nullptr;
          lowest = has_more ? std::min(lowest, next->mode, std::less()) : next->mode;
        }
      }
    }
    mutex_of(*lowest).lock();
    lowest->holder.store(&this_thread, std::memory_order_relaxed);
    lowest->next_held = std::exchange(held_, lowest);
  }
}

void Turn::give_up() noexcept {
  while (held_ != nullptr) {
    kr_mode* mode = std::exchange(held_, held_->next_held);
    mode->holder.store(nullptr, std::memory_order_relaxed);
    mode->mutex.unlock();
  }
}

bool modes_allow_in_place() noexcept {
  const ModeEntry* entry = this_thread.modes[KR_LEVEL_DISPATCH];
  while (entry != nullptr && entry->mode->has(KR_MODE_ALLOWS_IN_PLACE)) {
    entry = entry->below;
  }
  return entry == nullptr;
}

kr_mode* create_mode(std::string_view spec, std::span<const kr_option> options) {
  ModeSpec parsed = parse_mode_spec(spec);
  for (const kr_option& option : options) {
    parsed.options[required(option.name, "an option's name")] =
        required(option.value, "an option's value");
  }
  const ModeFactory& factory = find_mode(parsed.name);
  complete_options(parsed, factory.options);
  std::vector<kr_option> complete;
  complete.reserve(parsed.options.size());
  for (const auto& [name, value] : parsed.options) {
    complete.push_back({name.c_str(), value.c_str()});
  }

  OwnedMode mode(new kr_mode());
  mode->name = factory.name;
  mode->plugin = factory.plugin;
  if (factory.switches_off != 0) {
    mode->switches_off = factory.switches_off;
    mode->instance.level = KR_LEVEL_SWITCH;
    return mode.release();
  }
  kr_mode_instance instance{};
  instance.struct_size = sizeof(instance);
  run_plugin(factory.plugin, [&] {
    return factory.def.create(factory.def.state, complete.data(), complete.size(), &instance);
  });
  mode->instance = read_sized(instance);
  return checked(std::move(mode));
}

kr_mode* wrap_mode(const char* name, const kr_mode_instance& instance) {
  const kr_mode_instance whole = read_sized(instance);
  OwnedMode mode(new (std::nothrow) kr_mode());
  if (mode == nullptr) {
    if (whole.destroy != nullptr) {
      whole.destroy(whole.handler.state);
    }
    throw std::bad_alloc();
  }
  mode->instance = whole;
  mode->name = mode->plugin = required(name, "a mode's name");
  return checked(std::move(mode));
}

kr_mode* mode_of_type(uint32_t number, kr_level level) {
  const Type& type = type_of(number);
  const bool is_function = level == KR_LEVEL_FUNCTION;
  const kr_closure handler = is_function ? type.def.override : type.def.dispatch;
  if (handler.function == nullptr) {
    raise(KR_ERROR_TYPE, "the type ", type.name, " cannot be a ",
          is_function ? "function" : "dispatch", " mode: it has no handler at that level");
  }
  const RegistryLock lock;
  // Never destroyed, as the types are not.
  static auto* const made = new std::map<std::pair<uint32_t, kr_level>, kr_mode*>();
  kr_mode*& mode = (*made)[{number, level}];
  if (mode == nullptr) {
    mode = wrap_mode(type.name.c_str(), {sizeof(kr_mode_instance), KR_MODE_THREAD_SAFE, level, 0,
                                         handler, nullptr, nullptr});
    mode->plugin = type.plugin;
  }
  return SharedMode(mode).release();
}

void release_mode(kr_mode* mode) noexcept {
  if (mode != nullptr && --mode->references == 0) {
    if (mode->instance.destroy != nullptr) {
      mode->instance.destroy(mode->instance.handler.state);
    }
    delete mode;
  }
}

void prepare_to_enter_modes() {
  if ((this_thread.keys & key_first_call) != 0) {
    enter_ambient_modes();
  }
  clean_up_at_thread_exit();
}

void run_leave(kr_mode& mode) {
  if (mode.instance.leave != nullptr) {
    const std::lock_guard turn(mutex_of(mode));
    run_plugin(mode.plugin, [&] { return mode.instance.leave(mode.instance.handler.state); });
  }
}

void push_mode(kr_mode& mode) {
  prepare_to_enter_modes();
  ThreadState& thread = this_thread;
  const kr_level level = mode.instance.level;
  record_ancestors(mode, entered_modes(level));
  set_any_top(level, new ModeEntry{&mode, thread.modes[level], thread.depth,
                                   mode.switches_off & ~thread.excluded});
  ++mode.references;
  thread.excluded |= mode.switches_off;
}

void pop_mode(kr_mode& mode) {
  const kr_level level = mode.instance.level;
  const ModeEntry* top = this_thread.modes[level];
  if (top != nullptr && top->depth == ModeEntry::scoped) {
    raise(KR_ERROR_VALUE, "cannot leave the mode \"", mode.name, "\": the scope that put \"",
          top->mode->name, "\" in place has to be left first");
  }
  if (top == nullptr || top->depth != this_thread.depth) {
    raise(KR_ERROR_VALUE, "cannot leave the mode \"", mode.name,
          "\": it was not entered here, on this thread");
  }
  if (top->mode != &mode) {
    raise(KR_ERROR_VALUE, "cannot leave the mode \"", mode.name, "\": \"", top->mode->name,
          "\" is the one entered last");
  }
  const SharedMode held(&mode);
  drop_modes_above(level, top->below);
  run_leave(mode);
}

size_t list_modes(kr_level level, kr_mode** out, size_t capacity) noexcept {
  size_t count = 0;
  const ModeEntry* entry = level < level_count ? this_thread.modes[level] : nullptr;
  for (; entry != nullptr && entry->depth != ModeEntry::ambient; entry = entry->below, ++count) {
    if (count < capacity) {
      out[count] = entry->mode;
    }
  }
  return count;
}

void drop_modes_above(kr_level level, const ModeEntry* floor) noexcept {
  forget_abandoned_scopes();
  for (ModeEntry* top = this_thread.modes[level];
       top != floor && top != nullptr && top->depth != ModeEntry::ambient;
       top = this_thread.modes[level]) {
    set_any_top(level, top->below);
    this_thread.excluded &= ~top->switched_off;
    release_mode(top->mode);
    delete top;
  }
}

void enter_ambient_modes() {
  // Cleared first, since a mode may call operators while it is being made.
  this_thread.keys &= ~key_first_call;
  if (!ambient_modes_made) {
    try {
      make_ambient_modes();
    } catch (...) {
      this_thread.keys |= key_first_call;
      throw;
    }
  }
  for (const kr_level level : {KR_LEVEL_FUNCTION, KR_LEVEL_DISPATCH}) {
    set_top(level, ambient_tops[level]);
  }
  this_thread.suspended |= ambient_switches;
}

void drop_entered_modes() noexcept {
  drop_scopes();
  for (kr_level level = 0; level < level_count; ++level) {
    drop_modes_above(level, nullptr);
  }
}

}  // namespace keyrail::core
