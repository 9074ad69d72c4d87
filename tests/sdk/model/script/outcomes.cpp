#include "outcomes.hpp"

#include <algorithm>

namespace keyrail::script {

Script::Script(const std::string& source)
    : host(std::make_shared<SourceHost>(source)),
      compiler(host),
      machine(compiler.program(), {Device(), {}, false, {}}) {}

const Procedure& Script::compile(const std::string& function) {
  return compiler.function(host->global(0, function).value());
}

doctest::String Script::run(const std::string& function, Data arguments) {
  try {
    return to_text(machine.run(compile(function), std::move(arguments))).c_str();
  } catch (const Error& error) {
    return error.what();
  }
}

doctest::String Script::call_module(const Data& arguments) {
  try {
    const Type type = compiler.type("M", 0);
    Data all{instantiate(type, *host, compiler)};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return to_text(machine.run(*compiler.call(type.definition()), std::move(all))).c_str();
  } catch (const Error& error) {
    return error.what();
  }
}

doctest::String outcome_of(const std::string& source, const Data& arguments) {
  Script script(source);
  return script.host->global(0, "f") ? script.run("f", arguments) : script.call_module(arguments);
}

doctest::String value_of(const std::string& expression) {
  return outcome_of("def f():\n  return " + expression);
}

std::vector<std::string> names_of(const model::Block& block, model::NodeKind kind) {
  std::vector<std::string> names;
  for (const model::Node& node : block.nodes) {
    if (node.kind == kind) {
      names.push_back(node.name);
    }
    for (const model::Block& inner : node.blocks) {
      std::ranges::move(names_of(inner, kind), std::back_inserter(names));
    }
  }
  return names;
}

}  // namespace keyrail::script
