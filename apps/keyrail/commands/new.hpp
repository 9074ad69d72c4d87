// `keyrail new`: writes a plugin's project from sdk/templates.
#pragma once

#include <string>

namespace keyrail::cli {

struct NewOptions {
  /// "backend", "mode" or "subclass".
  std::string kind;
  std::string name;
  /// "c" or "cpp".
  std::string language = "c";
};

/// Whether a manifest allows it for a device, a mode, a type and an operator namespace alike.
bool is_plugin_name(const std::string& name);

void write_project(const NewOptions& options);

}  // namespace keyrail::cli
