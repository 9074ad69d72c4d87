#include "commands.hpp"
#include "console.hpp"
#include "session.hpp"

#include <keyrail/detail/json_writer.hpp>

namespace keyrail::cli {
namespace {

struct Optimized {
  std::string graph;
  /// Why there is none.
  std::string reason;
};

Optimized optimize(const Method& method, const GraphOptions& options, GraphFormat format) {
  std::vector<Value> inputs;
  if (!options.arguments.empty()) {
    inputs = bind_arguments(method, read_arguments(options.arguments)).values;
  } else if (!method.inputs().empty()) {
    try {
      inputs = method.sample_inputs();
    } catch (const Error&) {
      return {"", "that depends on its inputs: give them as arguments, as to `keyrail run`"};
    }
  }
  try {
    return {method.optimized_graph(inputs, format), ""};
  } catch (const Error& error) {
    return {"", error.what()};
  }
}

std::string as_text(const Method& method, const GraphOptions& options) {
  std::string listing = method.graph(GraphFormat::text);
  if (!options.no_optimize) {
    const auto [graph, reason] = optimize(method, options, GraphFormat::text);
    listing += graph.empty() ? text("\nNot optimised: ", reason) : text("\nOptimised:\n", graph);
  }
  return printable_lines(listing);
}

// The optimised graph is one more key of the written one.
std::string as_json(const Method& method, const GraphOptions& options) {
  std::string object = method.graph(GraphFormat::json);
  if (!options.no_optimize) {
    const auto [graph, reason] = optimize(method, options, GraphFormat::json);
    object.insert(object.rfind('}'), graph.empty()
                                         ? text(", \"not_optimized\": ", Json(reason).text())
                                         : text(", \"optimized\": ", graph));
  }
  return object;
}

}  // namespace

void show_graph(const GraphOptions& options) {
  const Model model =
      Model::load(options.model, {.device = options.device, .allow_unsupported = true});
  const Method method = find_method(model, options.model, options.method);
  const std::string graph = options.json ? as_json(method, options) : as_text(method, options);
  print(graph.ends_with('\n') ? graph : graph + "\n");
}

}  // namespace keyrail::cli
