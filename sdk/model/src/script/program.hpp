// Compiled scripts. They depend on no device: a Machine runs them on one.
#pragma once

#include "datum.hpp"
#include "graph/graph.hpp"

#include <deque>
#include <mutex>

namespace keyrail::script {

struct Parameter {
  std::string name;
  Type type;
  std::optional<Datum> default_value = {};
  bool is_keyword_only = false;
};

/// A compiled function. A method's first parameter is its object.
struct Procedure {
  /// For messages: "Linear.forward".
  std::string name = {};
  std::vector<Parameter> parameters = {};
  Type result = {};
  /// Its body has a parameter for each of the above, and one result unless it ends in an exit.
  model::Graph graph = {};
};

/// A function of the host, which a callback node calls. A program with one cannot be saved.
struct Callback {
  std::function<Datum(std::span<const Datum> arguments)> call;
};

/// Owns procedures, which point to each other.
class Program {
 public:
  /// Gives NULL if the class has no such method, and fails if it does not compile.
  using MethodCompiler = std::function<const Procedure*(const ClassPtr&, const std::string& name)>;

  /// It stays where it is, and may be filled in until it first runs.
  Procedure& add(Procedure procedure = {});

  /// Makes it known to `find_method`.
  void add_method(const ClassPtr& owner, const std::string& name, const Procedure& procedure);
  /// `find_method` asks it for those that were not added.
  void set_method_compiler(MethodCompiler compiler);
  /// For `method` nodes. NULL if there is none.
  const Procedure* find_method(const ClassPtr& owner, const std::string& name);

  /// Each call above takes it. Hold it to compile while other threads may run the program.
  std::recursive_mutex& mutex() { return mutex_; }

 private:
  std::recursive_mutex mutex_;
  std::deque<Procedure> procedures_;
  std::map<std::pair<ClassPtr, std::string>, const Procedure*> methods_;
  MethodCompiler compile_method_;
};

/// All that a host can call, with the state that it works on. This is what is saved.
struct Bundle {
  struct Entry {
    std::string name;
    /// It takes `root` first, unless that is None.
    const Procedure* procedure;
  };

  std::shared_ptr<Program> program;
  /// A module or another object. None for plain functions.
  Datum root = {};
  std::vector<Entry> entries = {};
  std::map<std::string, std::string> extra_files = {};
};

}  // namespace keyrail::script
