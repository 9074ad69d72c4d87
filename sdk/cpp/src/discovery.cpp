#include <keyrail/discovery.hpp>

#include <array>

#include "collector.hpp"

namespace keyrail {
namespace {

std::string to_text(const char* text) { return text; }

}  // namespace

std::string_view name_of(PluginStatus status) {
  constexpr std::array<std::string_view, 5> names = {"ok", "unavailable", "invalid", "shadowed",
                                                     "disabled"};
  return name_among(names, status);
}

std::string_view name_of(Provision what) {
  constexpr std::array<std::string_view, 6> names = {"devices", "kernels", "operators",
                                                     "modes",   "types",   "keys"};
  return name_among(names, what);
}

std::string_view name_of(RouteKind kind) {
  constexpr std::array<std::string_view, 5> names = {"none", "native", "any device", "decomposed",
                                                     "fallback"};
  return name_among(names, kind);
}

void add_search_folder(const std::string& path) { check(api().add_search_folder(path.c_str())); }
void ignore_environment() { check(api().ignore_environment()); }

std::vector<std::string> search_folders() {
  Collector<std::string> found;
  return found.finish(api().list_search_folders(Collector<std::string>::visit<to_text>, &found));
}

std::vector<PluginInfo> plugins() {
  Collector<PluginInfo> found;
  return found.finish(api().list_plugins(Collector<PluginInfo>::visit<to_plugin_info>, &found));
}

std::vector<std::string> provided(Provision what) {
  Collector<std::string> found;
  return found.finish(api().list_provided(static_cast<kr_provision>(what),
                                          Collector<std::string>::visit<to_text>, &found));
}

std::vector<Operator> operators(const std::string& name_space) {
  Collector<Operator> found;
  return found.finish(
      api().list_operators(name_space.c_str(), Collector<Operator>::visit<to_operator>, &found));
}

Route route(Operator op, Device device, kr_dtype_set dtypes) {
  auto found = sized<kr_route>();
  check(api().find_route(op.raw(), device.raw(), dtypes, &found));
  return {static_cast<RouteKind>(found.kind), found.plugin};
}

void load_plugin(const std::string& name) { check(api().load_plugin(name.c_str())); }
void unload_plugin(const std::string& name) { check(api().unload_plugin(name.c_str())); }

}  // namespace keyrail
