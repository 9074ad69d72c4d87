// The table of <keyrail/inspect.h>. Each entry checks its pointers and lets no exception out.
#include "inspection/extension.hpp"

#include "dispatch/trace.hpp"
#include "entry_points.hpp"
#include "inspection/fallback_record.hpp"
#include "inspection/plugins.hpp"
#include "inspection/routes.hpp"
#include "loader/catalog.hpp"

namespace keyrail::core {
namespace {

template <class Item>
kr_status show_each(void (*visit)(void*, const Item*), void* user, const auto& make_list) noexcept {
  return shielded([&] {
    required(visit, "the visitor");
    for (const Item& item : make_list()) {
      visit(user, &item);
    }
  });
}

constexpr void add_plugins(kr_inspect_api& api) {
  api.list_folders = [](kr_folder_visitor visit, void* user) {
    return shielded([&] { show_folders(required(visit, "the visitor"), user); });
  };
  api.list_manifests = [](kr_manifest_visitor visit, void* user) {
    return shielded([&] { show_manifests(required(visit, "the visitor"), user); });
  };
  api.try_plugin = [](const char* manifest, kr_trial_visitor visit, void* user) {
    return shielded(
        [&] { show_trial(required(manifest, "a path"), required(visit, "the visitor"), user); });
  };
  api.rule_out = [](const char* manifest, const char* reason) {
    return shielded([&] {
      const RegistryLock lock;
      catalog().rule_out(required(manifest, "a path"), required(reason, "the reason"));
    });
  };
}

constexpr void add_calls(kr_inspect_api& api) {
  api.list_steps = [](const kr_operator* op, kr_device device, kr_step_visitor visit, void* user) {
    return show_each(visit, user,
                     [&] { return steps_of(static_cast<const Operator&>(given(op)), device); });
  };
  api.trace = set_tracer;
  api.list_fallbacks = [](kr_fallback_visitor visit, void* user) {
    return show_each(visit, user, recorded_fallbacks);
  };
  api.clear_fallbacks = clear_fallbacks;
}

}  // namespace

constinit const kr_inspect_api inspect_extension = [] {
  kr_inspect_api api{};
  api.struct_size = sizeof(kr_inspect_api);
  api.list_kernels = [](kr_device device, kr_kernel_visitor visit, void* user) {
    return show_each(visit, user, [&] { return kernels_of(device); });
  };
  api.device_name = [](kr_device device) {
    const Backend* backend = find_backend(device);
    return backend != nullptr ? backend->name_now().c_str() : nullptr;
  };
  add_plugins(api);
  add_calls(api);
  return api;
}();

}  // namespace keyrail::core
