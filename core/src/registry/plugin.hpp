// A plugin as the core knows it, and the functions through which it registers.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "loader/library.hpp"
#include "loader/manifest.hpp"
#include "registry/published.hpp"

namespace keyrail::core {

struct ModeFactory {
  std::string plugin;
  std::string name;
  kr_mode_def def;
  std::vector<OptionSpec> options;
  /// For a switch, which has no `def`: the keys that it excludes.
  kr_key_set switches_off = 0;
};

/// What one start of a plugin registered. Nothing in it moves, and it is never freed.
struct Contribution {
  Library library;
  std::map<std::string_view, std::unique_ptr<Operator>> operators;
  std::deque<Kernel> kernels;
  std::optional<Kernel> fallback;
  std::deque<Backend> backends;
  std::deque<ModeFactory> modes;
  std::deque<Key> keys;
  std::deque<Type> types;
};

/// NULL if there is none.
template <class Item>
const Item* find_named(const std::deque<Item>& items, std::string_view name) {
  for (const Item& item : items) {
    if (item.name == name) {
      return &item;
    }
  }
  return nullptr;
}

}  // namespace keyrail::core

struct kr_plugin {
  enum class State { listed, starting, started, failed };

  keyrail::core::Manifest manifest;
  /// Its folder's place in the search order.
  size_t folder = 0;
  State state = State::listed;
  /// Why it failed, or why it is switched off.
  std::string failure;
  std::string disabled;
  /// NULL until a start has been tried.
  keyrail::core::Contribution* contribution = nullptr;
  /// Whether a better plugin of the same name is in service.
  bool superseded = false;
  /// Whether a warning has said that its kernels cannot be used.
  bool was_missed = false;
  /// Set during a trial, when a difference from the manifest is noted here and is no failure.
  std::vector<std::string>* mismatches = nullptr;

  bool usable() const {
    return manifest.fault.empty() && disabled.empty() && state != State::failed;
  }
  bool active() const { return state == State::started && disabled.empty() && !superseded; }
};

namespace keyrail::core {

using Plugin = kr_plugin;

void add_operator(Plugin* plugin, const kr_operator_def& def);
void add_kernel(Plugin* plugin, const kr_kernel_def& def);
void add_fallback(Plugin* plugin, kr_closure fallback);
kr_device add_backend(Plugin* plugin, const kr_backend& table);
void add_mode(Plugin* plugin, const kr_mode_def& def);
void add_switch(Plugin* plugin, const char* name, kr_key_set excluded);
kr_key_set add_key(Plugin* plugin, const kr_key_def& def);
uint32_t add_type(Plugin* plugin, const kr_type_def& def);

/// Fails unless a plugin that has just started kept its manifest's word, and its kernels fit.
void check_contribution(const Plugin& plugin);

}  // namespace keyrail::core
