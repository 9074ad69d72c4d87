// What a plugin's entry point needs:
//
//   KEYRAIL_PLUGIN(plugin) { plugin.add_mode<CountCalls>("count_calls"); }
#pragma once

#include <keyrail/backend.hpp>
#include <keyrail/kernels.hpp>
#include <keyrail/mode.hpp>
#include <keyrail/subclass.hpp>

namespace keyrail {

/// kr_operator_def describes each of these. Make the closures with `closure(function)`.
struct OperatorOptions {
  uint32_t flags = 0;
  kr_closure shape_rule = {};
  kr_closure adapter = {};
  kr_closure decomposition = {};
};

/// kr_key_def describes each of these.
struct KeyOptions {
  const char* name;
  const char* before = nullptr;
  const char* after = nullptr;
  kr_closure handler = {};
};

/// A plugin that is starting. It is valid only within the entry point, on that thread. What it adds
/// takes effect when that returns. Names, schemas and options are copied.
class Plugin {
 public:
  explicit Plugin(kr_plugin* raw) : raw_(raw) {}

  kr_plugin* raw() const { return raw_; }

  void add_operator(const std::string& schema, const OperatorOptions& options = {}) const;
  /// The result borrows the name.
  Kernels kernels(const char* device) const { return {raw_, device}; }
  Kernels kernels_for_any_device() const { return {raw_, nullptr}; }
  void add_fallback(kr_closure fallback) const { check(api().add_fallback(raw_, fallback)); }
  /// The backend lives for the rest of the process. Returns its device of index 0.
  Device add_backend(const char* name, std::unique_ptr<Backend> backend) const;
  kr_key_set add_key(const KeyOptions& options) const;
  /// A mode that sees no calls, and excludes these keys while it is entered.
  void add_switch(const char* name, kr_key_set excluded) const;
  TensorType add_type(const TypeOptions& options) const;

  /// `M` is constructed from a `const ModeOptions&`, or from nothing, for each use of the name.
  template <std::derived_from<Mode> M>
  void add_mode(const char* name) const {
    add_mode(name, [](const ModeOptions& options) -> OwnedMode {
      if constexpr (std::constructible_from<M, const ModeOptions&>) {
        return std::make_unique<M>(options);
      } else {
        return std::make_unique<M>();
      }
    });
  }
  void add_mode(const char* name, OwnedMode (*create)(const ModeOptions&)) const;

 private:
  kr_plugin* raw_;
};

namespace detail {

template <void (*start)(Plugin&)>
kr_status start_plugin(const kr_api* table, kr_plugin* raw) {
  api_table = table;
  Plugin plugin(raw);
  return guarded([&] { start(plugin); });
}

}  // namespace detail

}  // namespace keyrail

/// Begins the definition of a plugin's entry point, outside any namespace.
#define KEYRAIL_PLUGIN(plugin)                                          \
  const kr_api* keyrail::detail::api_table = nullptr;                   \
  static void keyrail_plugin_start(keyrail::Plugin&);                   \
  KR_PLUGIN_ENTRY(keyrail::detail::start_plugin<keyrail_plugin_start>); \
  static void keyrail_plugin_start(keyrail::Plugin&(plugin))
