// What is installed. Only `operators`, `route` and `load_plugin` load a library. What these
// return are copies, which do not follow later changes.
#pragma once

#include <keyrail/operator.hpp>

#include <string>
#include <vector>

namespace keyrail {

enum class PluginStatus : kr_plugin_status {
  ok = KR_PLUGIN_OK,
  unavailable = KR_PLUGIN_UNAVAILABLE,
  invalid = KR_PLUGIN_INVALID,
  shadowed = KR_PLUGIN_SHADOWED,
  disabled = KR_PLUGIN_DISABLED,
};

/// Each `name_of` gives a constant, and "unknown" for a member from a later version.
std::string_view name_of(PluginStatus status);

struct PluginInfo {
  std::string name;
  std::string version;
  std::string description;
  PluginStatus status;
  std::string reason;
  std::string manifest;
  std::string library;
  int32_t priority;
  bool loaded;
};

enum class Provision : kr_provision {
  devices = KR_PROVIDES_DEVICES,
  kernels = KR_PROVIDES_KERNELS,
  operators = KR_PROVIDES_OPERATORS,
  modes = KR_PROVIDES_MODES,
  types = KR_PROVIDES_TYPES,
  keys = KR_PROVIDES_KEYS,
};

/// Its key under `provides`, such as "devices".
std::string_view name_of(Provision what);

enum class RouteKind : kr_route_kind {
  none = KR_ROUTE_NONE,
  native = KR_ROUTE_NATIVE,
  any_device = KR_ROUTE_ANY_DEVICE,
  decomposed = KR_ROUTE_DECOMPOSED,
  fallback = KR_ROUTE_FALLBACK,
};

std::string_view name_of(RouteKind kind);

struct Route {
  RouteKind kind;
  std::string plugin;
};

/// For the whole process. kr_api describes these three, and the two that load and unload.
void add_search_folder(const std::string& path);
void ignore_environment();
std::vector<std::string> search_folders();

/// Best first.
std::vector<PluginInfo> plugins();
/// The names of the devices, modes and so on that manifests offer, sorted.
std::vector<std::string> provided(Provision what);
std::vector<Operator> operators(const std::string& name_space);
/// The first candidate for calls whose leading dtype is among `dtypes`.
Route route(Operator op, Device device, kr_dtype_set dtypes = KR_ALL_DTYPES);

void load_plugin(const std::string& name);
void unload_plugin(const std::string& name);

}  // namespace keyrail
