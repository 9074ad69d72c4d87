#include "commands.hpp"
#include "console.hpp"
#include "session.hpp"

namespace keyrail::cli {

void show_graph(const GraphOptions& options) {
  const Model model = Model::load(options.model, {.allow_unsupported = true});
  const Method method = find_method(model, options.model, options.method);
  const std::string graph = options.json ? method.graph(GraphFormat::json)
                                         : printable_lines(method.graph(GraphFormat::text));
  print(graph.ends_with('\n') ? graph : graph + "\n");
}

}  // namespace keyrail::cli
