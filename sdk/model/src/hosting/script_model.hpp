// Makes a compiled script a model that hosts can use, wherever it came from.
#pragma once

#include "loaded_model.hpp"
#include "script/program.hpp"

namespace keyrail::model {

struct ScriptParts {
  /// Its root is on the host.
  script::Bundle bundle;
  /// Optional. The methods of a class that the program can compile when they are first used.
  std::function<std::vector<std::string>(const script::Class&)> lazy_methods = {};
};

/// Places the weights on the settings' device, and prepares "forward".
std::unique_ptr<kr_model> make_script_model(ScriptParts parts, const Settings& settings);

}  // namespace keyrail::model
