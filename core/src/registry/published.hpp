// Note [No lock on a call]
// What a call reads is published through atomic pointers, never changed afterwards and never
// freed. Loading or unloading a plugin publishes new tables beside the old ones.
#pragma once

#include <keyrail/keyrail.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "failure.hpp"
#include "registry/schema.hpp"
#include "registry/vocabulary.hpp"

namespace keyrail::core {

struct Operator;

struct Kernel {
  std::string plugin;
  /// Empty for every device.
  std::string device;
  Schema schema;
  /// Its two strings are not kept.
  kr_kernel_def def;
  uint32_t argument_count;
  Vocabulary vocabulary = {};
  bool is_fallback = false;
  /// Its operator when its plugin started, if there was one.
  const Operator* checked_against = nullptr;
};

using Kernels = std::span<const Kernel* const>;

/// An operator's kernels, best first.
struct Routes {
  /// By backend number. A list that is not empty ends with those for any device.
  std::vector<std::vector<const Kernel*>> by_backend;
  std::vector<const Kernel*> any_device;
  /// By backend number, and last for all further ones: the first kernel, if only a dtype can rule
  /// it out. See Note [The shortcut].
  std::vector<const Kernel*> shortcuts = {nullptr};

  const Kernel* shortcut(kr_device device) const {
    return shortcuts[std::min<size_t>(device.backend, shortcuts.size() - 1)];
  }
  Kernels of(kr_device device) const {
    const bool has_own = device.backend < by_backend.size() && !by_backend[device.backend].empty();
    return has_own ? by_backend[device.backend] : any_device;
  }
  bool operator==(const Routes&) const = default;
};

struct Operator : kr_operator {
  Operator(const kr_operator_def& def, std::string plugin_name);

  std::atomic<const Routes*> routes;
  kr_closure shape_rule;
  kr_closure adapter;
  kr_closure decomposition;
  /// Bit `i` is set if argument `i` is written to.
  uint32_t written = 0;
  /// Where the search for the leading dtype starts.
  uint32_t leading = 0;
  /// For each result, the written argument that it is, or -1.
  std::array<int8_t, KR_MAX_RESULTS> result_sources{};
  bool gives_one_tensor = false;
  /// For each argument, the kinds that it takes and that hold no list of tensors, dtype or device.
  std::array<uint16_t, KR_MAX_ARGUMENTS> plain_kinds{};

  std::string owner;
  std::string text;
  Schema parsed;

 private:
  std::vector<kr_argument> faces_;
  std::vector<const kr_argument*> face_pointers_;
};

struct Backend {
  enum class State { unpublished, current, replaced };

  std::string plugin;
  std::string name;
  kr_backend table;
  uint16_t number;
  bool is_host;
  /// "NAME~NUMBER", which means this backend whatever comes after it.
  std::string lasting_name;
  std::atomic<State> state = State::unpublished;

  bool is_replaced() const { return state == State::replaced; }
  const std::string& name_now() const { return is_replaced() ? lasting_name : name; }
};

struct Type {
  std::string plugin;
  std::string name;
  /// With the handlers that it inherits.
  kr_type_def def;
  uint32_t number;
  kr_key_set keys;
  std::vector<std::string> operators;
  std::vector<const char*> operator_pointers;
};

struct Key {
  std::string plugin;
  std::string name;
  std::string before;
  std::string after;
  kr_closure handler;
  kr_key_set bit;
};

/// What applies to every operator.
struct Steps {
  /// In the order in which a call visits them.
  std::vector<const Key*> keys;
  /// NULL if no plugin has one.
  const Kernel* fallback = nullptr;
};

inline constexpr size_t max_numbered = size_t{UINT16_MAX} + 1;

extern std::array<std::atomic<const Backend*>, max_numbered> backends;
extern std::array<std::atomic<const Type*>, max_numbered> types;
extern std::atomic<const Steps*> steps;

inline bool same_device(kr_device left, kr_device right) {
  return left.backend == right.backend && left.index == right.index;
}

/// NULL for a device that never existed.
inline const Backend* find_backend(kr_device device) {
  const Backend* backend = backends[device.backend].load(std::memory_order_acquire);
  return backend != nullptr && device.index < backend->table.device_count ? backend : nullptr;
}

inline const Backend& backend_of(kr_device device) {
  const Backend* backend = find_backend(device);
  if (backend == nullptr) [[unlikely]] {
    raise(KR_ERROR_NOT_FOUND, "there is no device numbered ", device.backend, ":", device.index);
  }
  return *backend;
}

inline std::string name_of(kr_device device) {
  return join(backend_of(device).name_now(), device.index != 0 ? join(":", device.index) : "");
}

inline const Type* numbered_type(uint32_t number) {
  return number < max_numbered ? types[number].load(std::memory_order_acquire) : nullptr;
}

inline const Type& type_of(uint32_t number) {
  const Type* type = numbered_type(number);
  if (type == nullptr) {
    raise(KR_ERROR_NOT_FOUND, "there is no tensor type numbered ", number);
  }
  return *type;
}

}  // namespace keyrail::core
