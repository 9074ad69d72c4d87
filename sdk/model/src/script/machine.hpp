// Runs a program's procedures on a device.
#pragma once

#include "execution/settings.hpp"
#include "program.hpp"

namespace keyrail::script {

/// Calls nest at most this deep.
inline constexpr size_t max_call_depth = 1000;

/// What a script's `raise` throws. Its message is "builtins.ValueError: what", then the chain of
/// calls, and its kind follows the built-in class.
class Raised : public Error {
 public:
  Raised(std::string class_name, std::string argument, const std::string& calls = {});

  /// Qualified.
  const std::string& class_name() const { return class_name_; }
  /// The script's own words.
  const std::string& argument() const { return argument_; }

 private:
  std::string class_name_;
  std::string argument_;
};

/// It holds no state of a model, so clones can share one, and threads can. Runs that are given the
/// same object must take turns if they may write to it.
class Machine {
 public:
  Machine(std::shared_ptr<Program> program, const model::Settings& settings);
  ~Machine();

  /// Verifies and plans it and all that it calls. Unless the settings allow them, fails with every
  /// unsupported operator that no run can get past. `run` does this when it has to.
  void prepare(const Procedure& procedure);

  /// Takes one argument for each parameter, with tensors on the machine's device.
  Datum run(const Procedure& procedure, Data arguments);
  /// The same, with `progress` in place of the settings' own.
  Datum run(const Procedure& procedure, Data arguments, const model::Progress& progress);

  /// It and all that it calls, with what this device cannot run marked.
  std::string print(const Procedure& procedure, kr_graph_format format);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keyrail::script
