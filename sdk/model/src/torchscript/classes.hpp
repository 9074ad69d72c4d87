// Reads a class as torch.jit.save writes it.
#pragma once

#include "code.hpp"
#include "script/host.hpp"

namespace keyrail::torchscript {

struct ArchivedClass {
  /// Without its methods and hooks, which need handles.
  script::HostType type;
  Definitions methods;
  /// In the order of the source.
  std::vector<std::string> method_names;
  std::vector<std::string> pre_hooks;
  std::vector<std::string> hooks;
  /// Those declared `Final`.
  std::map<std::string, script::HostObject, std::less<>> constants;
};

/// `scope` serves the names in its annotations and constants.
ArchivedClass read_class(const script::Tree& definition, std::string name,
                         script::HostHandle scope);

}  // namespace keyrail::torchscript
