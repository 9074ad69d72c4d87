#include "dispatch/ancestors.hpp"

#include <algorithm>

namespace keyrail::core {
namespace {

// Guards every mode's record. No mode is released under it, since that may run a plugin's code.
std::mutex records;

// Whether `mode` is among these or, by their records, anywhere behind them.
bool leads_to(std::span<const SharedMode> modes, const kr_mode& mode) {
  std::vector<const kr_mode*> reached;
  const auto reach = [&](std::span<const SharedMode> more) {
    for (const SharedMode& next : more) {
      if (std::find(reached.begin(), reached.end(), next.get()) == reached.end()) {
        reached.push_back(next.get());
      }
    }
  };
  reach(modes);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (reached[i] == &mode) {
      return true;
    }
    reach(reached[i]->ancestors);
  }
  return false;
}

// Call it under the lock.
bool is_in_scope_of(const kr_mode* mode, const kr_mode& current) {
  return mode == &current || holds(current.ancestors, mode);
}

}  // namespace

std::vector<SharedMode> entered_modes(kr_level level) {
  std::vector<kr_mode*> modes(list_modes(level, nullptr, 0));
  list_modes(level, modes.data(), modes.size());
  return {modes.begin(), modes.end()};
}

void record_ancestors(kr_mode& mode, std::vector<SharedMode> ancestors) {
  const std::lock_guard lock(records);
  if (!mode.was_entered || !leads_to(ancestors, mode)) {
    mode.ancestors.swap(ancestors);
    mode.was_entered = true;
  }
}

std::optional<std::vector<SharedMode>> ancestors_of(const kr_mode& mode) {
  const std::lock_guard lock(records);
  return mode.was_entered ? std::optional(mode.ancestors) : std::nullopt;
}

kr_mode* find_outermost_mode(std::span<kr_mode* const> modes) {
  std::vector<kr_mode*> given;
  std::vector<std::string> names;
  for (kr_mode* mode : modes) {
    if (mode == nullptr || std::find(given.begin(), given.end(), mode) != given.end()) {
      continue;
    }
    if (!mode->was_entered) {
      raise(KR_ERROR_VALUE, "the mode \"", mode->name,
            "\" was never entered, so it has no place among the others");
    }
    given.push_back(mode);
    names.push_back(join("\"", mode->name, "\""));
  }
  for (kr_mode* mode : given) {
    if (all_same_mode_scope(given, mode)) {
      return mode;
    }
  }
  if (!given.empty()) {
    raise(KR_ERROR_VALUE, "the modes ", names,
          " are unrelated: none was entered while all the others were active");
  }
  return nullptr;
}

bool all_same_mode_scope(std::span<kr_mode* const> modes, const kr_mode* current) {
  const std::lock_guard lock(records);
  return current != nullptr && current->was_entered &&
         std::all_of(modes.begin(), modes.end(),
                     [&](const kr_mode* mode) { return is_in_scope_of(mode, *current); });
}

}  // namespace keyrail::core
