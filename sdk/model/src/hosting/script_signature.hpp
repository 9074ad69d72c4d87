#pragma once

#include "interface.hpp"
#include "script/program.hpp"
#include "script_arguments.hpp"

namespace keyrail::model {

/// A procedure as hosts see it: its slots, and its arguments and result in their form.
class ScriptSignature {
 public:
  /// Fills in all of `method` but its name. `parameters` are those that a host gives.
  ScriptSignature(std::span<const script::Parameter> parameters, const script::Type& result,
                  kr_method& method);

  /// Each appends one value to `out` for each parameter.
  void read_flat(std::span<const kr_value> inputs, ArgumentReader& reader, script::Data& out) const;
  void read_tree(const kr_tree& arguments, ArgumentReader& reader, script::Data& out) const;

  /// Stores an owned value in each of the method's outputs.
  void write_flat(const script::Datum& result, kr_value* outputs) const;

 private:
  /// One side's leaves, as the variables of a graph that has nothing else.
  struct Side {
    Nesting add(const script::Type& type, std::string key, std::string path);
    void describe(Nesting root);

    size_t parts = 0;
    Graph graph;
    std::vector<VariableId> leaves;
    std::vector<script::Type> types;
    Nesting nesting;
    std::optional<Interface> interface;
  };

  script::Datum default_of(size_t parameter, ArgumentReader& reader) const;

  std::span<const script::Parameter> parameters_;
  const kr_method& method_;
  Side inputs_;
  Side outputs_;
  /// One for each input.
  std::vector<Value> defaults_;
};

}  // namespace keyrail::model
