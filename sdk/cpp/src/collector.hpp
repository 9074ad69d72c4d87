// From what the core shows a visitor to what the C++ layer returns.
#pragma once

#include <keyrail/discovery.hpp>

#include <vector>

namespace keyrail {

/// Gathers what the core shows a visitor, and lets no exception pass through the core.
template <class Item>
class Collector {
 public:
  template <auto convert>
  static void visit(void* user, const auto* shown) {
    auto& self = *static_cast<Collector*>(user);
    if (self.status_ == KR_OK) {
      self.status_ = guarded([&] { self.items_.push_back(convert(shown)); });
    }
  }

  std::vector<Item> finish(kr_status listed) {
    check(listed);
    check(status_);
    return std::move(items_);
  }

 private:
  std::vector<Item> items_;
  kr_status status_ = KR_OK;
};

inline Operator to_operator(const kr_operator* op) { return Operator(op); }

inline PluginInfo to_plugin_info(const kr_plugin_info* info) {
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

}  // namespace keyrail
