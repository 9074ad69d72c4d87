// What a run may come to: procedures through calls, and data through containers.
#pragma once

#include "program.hpp"

namespace keyrail::script {

/// Those given, then all that they invoke, nearest first. Each appears once.
std::vector<const Procedure*> with_callees(const std::vector<const Procedure*>& callers);

/// The name of the method that the node looks up when it runs. Empty if there is none.
std::string_view chosen_method(const model::Node& node);

/// Visits `root` and all that it holds, each shared thing once, parents first. `path` is the way to
/// it: "layers.0.weight". Nothing within is visited if `visit` gives false.
void walk(const Datum& root,
          const std::function<bool(const Datum& datum, const std::string& path)>& visit);

/// All the code that a bundle's entries can run. Finding it compiles the methods that it needs.
struct Reach {
  struct Method {
    ClassPtr owner;
    std::string name;
    const Procedure* procedure;
  };

  explicit Reach(const Bundle& bundle);

  std::vector<const Procedure*> procedures;
  /// Those that may be chosen while it runs.
  std::vector<Method> methods;
};

}  // namespace keyrail::script
