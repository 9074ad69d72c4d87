#include "commands.hpp"
#include "console.hpp"
#include "inspector/prober.hpp"
#include "session.hpp"
#include "table.hpp"
#include "wording.hpp"

#include <algorithm>

namespace keyrail::cli {
namespace {

/// How some of an operator's calls go.
struct Way {
  Route route;
  kr_dtype_set dtypes = 0;
  uint64_t calls = 0;
};

struct Entry {
  /// Empty for an operator of a model that no plugin declares.
  std::optional<Operator> op;
  /// The first is the one that speaks for the operator.
  std::vector<Way> ways;
  bool is_in_graph = false;

  void add(const Route& route, kr_dtype_set dtypes, uint64_t calls) {
    auto way = std::ranges::find_if(ways, [&](const Way& other) {
      return other.route.kind == route.kind && other.route.plugin == route.plugin;
    });
    way = way != ways.end() ? way : ways.insert(way, {route});
    way->dtypes |= dtypes;
    way->calls += calls;
  }
};

/// By name.
using Entries = std::map<std::string, Entry>;

void add_ways_from_tables(Entry& entry, Device device) {
  entry.add(entry.op ? route(*entry.op, device) : Route{RouteKind::none, ""}, 0, 0);
  for (const DType dtype : dtypes_in(entry.op ? KR_ALL_DTYPES : 0)) {
    entry.add(route(*entry.op, device, dtype_set({dtype})), dtype_set({dtype}), 0);
  }
}

// A namespace whose plugin cannot load gets a warning, and hides no other.
Entries every_operator() {
  Entries entries;
  for (const std::string& name_space : provided(Provision::operators)) {
    try {
      for (const Operator op : operators(name_space)) {
        entries[text(op.name())].op = op;
      }
    } catch (const Error& error) {
      warn(error.what());
    }
  }
  return entries;
}

Entries operators_in_graph(const InspectorOptions& options) {
  const Model model = Model::load(options.model, {.allow_unsupported = true});
  const std::string graph =
      find_method(model, options.model, options.method).graph(GraphFormat::json);
  // Within a string a quotation mark is escaped, so only a node can match.
  constexpr std::string_view call = R"({"kind": "call", "name": ")";
  Entries entries;
  for (size_t at = graph.find(call); at != std::string::npos; at = graph.find(call, at)) {
    at += call.size();
    const std::string name = graph.substr(at, graph.find('"', at) - at);
    const kr_operator* op = nullptr;
    const bool exists = api().find_operator(name.c_str(), &op) == KR_OK;
    entries[exists ? op->name : name] = {
        exists ? std::optional(Operator(op)) : std::nullopt, {}, true};
  }
  return entries;
}

std::optional<RouteKind> route_ended_by(const CallStep& step) {
  switch (step.kind) {
    case StepKind::kernel:
      return step.name.empty() ? RouteKind::any_device : RouteKind::native;
    case StepKind::decomposition:
      return RouteKind::decomposed;
    case StepKind::fallback:
      return RouteKind::fallback;
    default:
      return std::nullopt;
  }
}

void add_ways_from_run(Entries& entries, const InspectorOptions& options) {
  RunOptions run;
  run.model = options.model;
  run.method = options.method;
  run.arguments = options.arguments;
  run.device = options.device;
  run.fallback = Fallback::allow;
  try {
    const Session session(run);
    const Trace trace([&](const CallStep& step) {
      const std::optional<RouteKind> kind = route_ended_by(step);
      if (kind && step.device == session.device()) {
        Entry& entry = entries[text(step.op.name())];
        entry.op = step.op;
        entry.add({*kind, step.plugin}, step.dtypes, 1);
      }
    });
    session.call();
  } catch (const Error& error) {
    warn("the model was not run to its end, so what its operators decompose into may be missing: ",
         error.what(), options.arguments.empty() ? "\n  Here, each input is an --input ARG." : "");
  }
  // Of the ways that a model took, the one that matters is the worst.
  for (auto& [name, entry] : entries) {
    std::ranges::sort(entry.ways, std::greater(), [](const Way& way) { return way.route.kind; });
  }
}

Json as_json(const std::string& name, const Entry& entry, bool is_of_model) {
  Json::Members by_dtype;
  for (const DType dtype : dtypes_in(KR_ALL_DTYPES)) {
    const auto takes = [&](const Way& way) { return (way.dtypes & dtype_set({dtype})) != 0; };
    if (const auto way = std::ranges::find_if(entry.ways, takes); way != entry.ways.end()) {
      by_dtype.emplace_back(name_of(dtype), name_of(way->route.kind));
    }
  }
  Json::Members members = {{"name", name},
                           {"schema", entry.op ? entry.op->schema() : ""},
                           {"primitive", entry.op && entry.op->is(KR_OP_PRIMITIVE)},
                           {"route", name_of(entry.ways.front().route.kind)},
                           {"plugin", entry.ways.front().route.plugin},
                           {"routes", Json::object(by_dtype)}};
  if (is_of_model) {
    uint64_t calls = 0;
    for (const Way& way : entry.ways) {
      calls += way.calls;
    }
    members.insert(members.end(), {{"calls", calls}, {"in_graph", entry.is_in_graph}});
  }
  return Json::object(members);
}

// The tables cannot tell whether a formula takes complex numbers, so those are left unsaid.
bool is_worth_a_row(const Way& way, const Entry& entry) {
  const bool is_guess = way.route.kind == RouteKind::decomposed && way.calls == 0 &&
                        (way.dtypes & KR_REAL_DTYPES) == 0;
  return &way == &entry.ways.front() || (way.route.kind != RouteKind::none && !is_guess);
}

void print_as_table(const Entries& entries, bool is_of_model) {
  std::vector<Row> rows = {{{"ROUTE", "PLUGIN", "DTYPES", "PRIMITIVE", "SCHEMA"}}};
  if (is_of_model) {
    rows = {{{"ROUTE", "PLUGIN", "DTYPES", "CALLS", "IN GRAPH", "OPERATOR"}}};
  }
  for (const auto& [name, entry] : entries) {
    for (const Way& way : entry.ways) {
      if (!is_worth_a_row(way, entry)) {
        continue;
      }
      std::vector<std::string> cells = {text(name_of(way.route.kind)), way.route.plugin,
                                        readable_dtypes(way.dtypes)};
      if (is_of_model) {
        cells.insert(cells.end(), {text(way.calls), entry.is_in_graph ? "yes" : "", name});
      } else {
        cells.insert(cells.end(),
                     {entry.op->is(KR_OP_PRIMITIVE) ? "yes" : "", text(entry.op->schema())});
      }
      rows.push_back({cells});
    }
  }
  print_table(rows);
}

}  // namespace

void list_ops(const InspectorOptions& options) {
  Prober(options.timeout).probe_for(options.device, {});
  const Device device = options.device.empty() ? Device() : Device(options.device);
  const bool is_of_model = !options.model.empty();
  Entries entries = is_of_model ? operators_in_graph(options) : every_operator();
  if (is_of_model) {
    add_ways_from_run(entries, options);
  }
  std::erase_if(entries, [&](const auto& entry) {
    return entry.first.find(options.subject) == std::string::npos;
  });
  if (entries.empty() && !options.subject.empty()) {
    warn("no operator's name holds \"", printable(options.subject), "\"");
  }
  for (auto& [name, entry] : entries) {
    if (entry.ways.empty()) {
      add_ways_from_tables(entry, device);
    }
  }

  if (!options.json) {
    return print_as_table(entries, is_of_model);
  }
  std::vector<Json> items;
  items.reserve(entries.size());
  for (const auto& [name, entry] : entries) {
    items.push_back(as_json(name, entry, is_of_model));
  }
  print_json_array(items);
}

}  // namespace keyrail::cli
