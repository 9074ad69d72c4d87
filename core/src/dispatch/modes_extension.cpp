// The table of <keyrail/modes.h>. Each entry checks its pointers and lets no exception out.
#include "dispatch/modes_extension.hpp"

#include <algorithm>

#include "dispatch/ancestors.hpp"
#include "dispatch/mode_scopes.hpp"
#include "entry_points.hpp"
#include "registry/plugin.hpp"

namespace keyrail::core {
namespace {

size_t list_ancestors(const kr_mode* mode, kr_mode** out, size_t capacity) {
  std::vector<SharedMode> ancestors;
  shielded([&] { ancestors = ancestors_of(given(mode)).value_or(ancestors); });
  for (size_t i = 0; i < std::min(capacity, ancestors.size()); ++i) {
    out[i] = ancestors[i].release();
  }
  return ancestors.size();
}

constexpr void add_one_mode(kr_modes_api& api) {
  api.level = [](const kr_mode* mode) { return mode->instance.level; };
  api.state = [](const kr_mode* mode, kr_function function) {
    const kr_closure handler = mode->instance.handler;
    return handler.function == function ? handler.state : nullptr;
  };
  api.was_entered = [](const kr_mode* mode) { return mode->was_entered ? 1 : 0; };
  api.ancestors = list_ancestors;
  api.of_type = [](uint32_t type, kr_level level, kr_mode** out) {
    return give(out, [&] { return mode_of_type(type, level); });
  };
}

constexpr void add_scopes(kr_modes_api& api) {
  api.enable = [](kr_mode* mode, const kr_mode* replace, uint32_t flags, kr_mode_scope* out) {
    return give(out, [&] { return enable_mode(mode, replace, flags); });
  };
  api.restore = [](kr_mode* mode, kr_mode_scope* out) {
    return give(out, [&] { return restore_mode(given(mode)); });
  };
  api.enter_snapshot = [](const kr_snapshot* snapshot, kr_mode_scope* out) {
    return give(out, [&] { return enter_snapshot(given(snapshot)); });
  };
  api.leave = [](kr_mode_scope scope) { return shielded([&] { leave_scope(scope); }); };
  api.is_open = [](kr_mode_scope scope) { return is_open_scope(scope) ? 1 : 0; };
  api.take_snapshot = [](kr_snapshot** out) {
    return give(out, [] { return new kr_snapshot(take_snapshot()); });
  };
  api.snapshot_release = [](kr_snapshot* snapshot) { delete snapshot; };
}

constexpr void add_several_modes(kr_modes_api& api) {
  api.find_outermost = [](kr_mode* const* modes, size_t count, kr_mode** out) {
    return give(out, [&] { return find_outermost_mode(list_of(modes, count)); });
  };
  api.all_same = [](kr_mode* const* modes, size_t count) {
    return std::adjacent_find(modes, modes + count, std::not_equal_to()) == modes + count ? 1 : 0;
  };
  api.all_same_scope = [](kr_mode* const* modes, size_t count, const kr_mode* current) {
    return all_same_mode_scope({modes, count}, current) ? 1 : 0;
  };
}

}  // namespace

constinit const kr_modes_api modes_extension = [] {
  kr_modes_api api{};
  api.struct_size = sizeof(kr_modes_api);
  add_one_mode(api);
  add_scopes(api);
  add_several_modes(api);
  api.add_switch = [](kr_plugin* plugin, const char* name, kr_key_set excluded) {
    return shielded([&] { add_switch(plugin, name, excluded); });
  };
  return api;
}();

}  // namespace keyrail::core
