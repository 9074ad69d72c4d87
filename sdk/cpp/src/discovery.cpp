#include <keyrail/discovery.hpp>

#include <array>

#include "collector.hpp"

namespace keyrail {
namespace {

std::string to_text(const char* text) { return text; }
Operator to_operator(const kr_operator* op) { return Operator(op); }

PluginInfo to_info(const kr_plugin_info* info) {
  return {.name = info->name,
          .version = info->version,
          .description = info->description,
          .status = static_cast<PluginStatus>(info->status),
          .reason = info->reason,
          .manifest = info->manifest_path,
          .library = info->library_path,
          .priority = info->priority,
          .loaded = info->loaded != 0};
}

std::string_view name_among(std::span<const std::string_view> names, auto member) {
  const auto index = static_cast<size_t>(member);
  return index < names.size() ? names[index] : "unknown";
}

}  // namespace

std::string_view name_of(PluginStatus status) {
  constexpr std::array<std::string_view, 5> names = {"ok", "unavailable", "invalid", "shadowed",
                                                     "disabled"};
  return name_among(names, status);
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
  return found.finish(api().list_plugins(Collector<PluginInfo>::visit<to_info>, &found));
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
