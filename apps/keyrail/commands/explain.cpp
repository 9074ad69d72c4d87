#include "child_process.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "inspector/made_up_call.hpp"
#include "inspector/prober.hpp"
#include "modes.hpp"
#include "table.hpp"
#include "wording.hpp"

#include <keyrail/call_text.hpp>

#include <algorithm>

namespace keyrail::cli {
namespace {

struct ShownStep {
  StepKind kind;
  /// As the core counts it, and then in calls within calls.
  uint32_t depth;
  kr_dtype_set dtypes;
  std::string op;
  std::string call;
  std::string device;
  std::string plugin;
  std::string name;
  std::string reason;
  /// Whether it is its call's first.
  bool opens_call = true;
};

struct Explanation {
  std::string op;
  std::string schema;
  std::string device;
  std::vector<ShownStep> steps;
  std::string result;
};

// ---- In the child, since a kernel or a mode may crash ----

void send_step(const Send& send, const CallStep& step) {
  send({"step", text(static_cast<uint32_t>(step.kind)), text(step.depth), text(step.dtypes),
        text(step.op.name()), step.call, step.device.name(), step.plugin, step.name, step.reason});
}

void make_call(const Send& send, Operator op, const std::vector<Value>& values, Device device) {
  std::vector<kr_value> args(values.size());
  std::ranges::transform(values, args.begin(), &Value::raw);
  const Scope quiet({.fallback = Fallback::allow});
  const Trace trace([&](const CallStep& step) { send_step(send, step); });
  const Results results = op.call_boxed(args);
  device.synchronize();
  send({"result", describe(results, device)});
}

void explain_in_child(const Send& send, const InspectorOptions& options) {
  const auto warn = [](void* sender, const char* message) {
    (*static_cast<const Send*>(sender))({"warning", message});
  };
  api().set_warning_handler(warn, const_cast<Send*>(&send));
  const Device device = options.device.empty() ? Device() : Device(options.device);
  const bool is_bare = options.subject.find("::") == std::string::npos;
  const Operator op(is_bare ? "aten::" + options.subject : options.subject);
  const std::vector<ModeRef> modes = create_modes(options.modes);
  std::vector<Value> values;
  if (!options.arguments.empty()) {
    values = make_up_arguments(op, options.arguments, device);
  }
  send({"call", text(op.name()), text(op.schema()), device.name()});
  run_under(modes, [&] {
    if (!options.arguments.empty()) {
      return make_call(send, op, values, device);
    }
    for (const CallStep& step : steps_of(op, device)) {
      send_step(send, step);
    }
  });
}

// ---- In the parent ----

void hear(const Record& record, Explanation& heard) {
  if (record.at(0) == "warning") {
    report("warning", record.at(1));
  } else if (record.at(0) == "call") {
    heard = {record.at(1), record.at(2), record.at(3), {}, {}};
  } else if (record.at(0) == "result") {
    heard.result = record.at(1);
  } else {
    heard.steps.push_back({static_cast<StepKind>(std::stoul(record.at(1))),
                           static_cast<uint32_t>(std::stoul(record.at(2))),
                           std::stoull(record.at(3)), record.at(4), record.at(5), record.at(6),
                           record.at(7), record.at(8), record.at(9)});
  }
}

bool ends_call(StepKind kind) {
  return kind == StepKind::kernel || kind == StepKind::fallback || kind == StepKind::adapter ||
         kind == StepKind::decomposition || kind == StepKind::unpacking;
}

// The core's depth also counts the handlers that pass a call on. This leaves only the nesting of
// one call in another.
void nest_by_call(std::vector<ShownStep>& steps) {
  struct Open {
    std::string op;
    uint32_t depth;
    bool has_ended = false;
  };
  std::vector<Open> open;
  for (ShownStep& step : steps) {
    const auto is_continued = [&] { return !open.back().has_ended && open.back().op == step.op; };
    while (!open.empty() && (open.back().depth > step.depth ||
                             (open.back().depth == step.depth && !is_continued()))) {
      open.pop_back();
    }
    step.opens_call = open.empty() || !is_continued();
    if (step.opens_call) {
      open.push_back({step.op, step.depth});
    }
    open.back().has_ended = ends_call(step.kind);
    step.depth = open.size() - 1;
  }
}

std::string title_of(const ShownStep& step) {
  const bool is_kernel = step.kind == StepKind::kernel || step.kind == StepKind::passed_over;
  if (!is_kernel) {
    return text(name_of(step.kind), step.name.empty() ? "" : " ", step.name);
  }
  return text("kernel for ", step.name.empty() ? "any device" : step.name,
              step.kind == StepKind::passed_over ? ", passed over" : "");
}

void print_path(const Explanation& heard) {
  std::vector<Row> rows = {{{"STEP", "PLUGIN", "CALL"}}};
  for (const ShownStep& step : heard.steps) {
    const std::string indent(size_t{2} * step.depth, ' ');
    const std::string place = step.device == heard.device ? "" : " on " + step.device;
    rows.push_back({{indent + title_of(step), step.plugin,
                     step.opens_call ? text(indent, step.call, place) : ""},
                    step.reason.empty() ? "" : indent + step.reason});
  }
  print_table(rows);
  print(heard.result.empty() ? "" : text("\nresult: ", printable(heard.result), "\n"));
}

void print_possibilities(const Explanation& heard) {
  std::vector<Row> rows = {{{"STEP", "PLUGIN", "DTYPES", "NOTE"}}};
  bool is_served = false;
  for (const ShownStep& step : heard.steps) {
    rows.push_back({{title_of(step), step.plugin, readable_dtypes(step.dtypes), step.reason}});
    is_served |= step.kind != StepKind::adapter && ends_call(step.kind);
  }
  print_table(rows);
  print(is_served ? "\nAdd arguments, such as \"float32[2, 3]\", to follow one call to its end.\n"
                  : "\nNothing can run it on this device.\n");
}

void print_as_json(const Explanation& heard, const std::string& error) {
  std::vector<Json> steps(heard.steps.size());
  std::ranges::transform(heard.steps, steps.begin(), [](const ShownStep& step) {
    return Json::object({{"step", name_of(step.kind)},
                         {"plugin", step.plugin},
                         {"name", step.name},
                         {"operator", step.op},
                         {"call", step.call},
                         {"device", step.device},
                         {"depth", step.depth},
                         {"dtypes", dtypes_as_json(step.dtypes)},
                         {"reason", step.reason}});
  });
  const Json whole = Json::object({{"operator", heard.op},
                                   {"schema", heard.schema},
                                   {"device", heard.device},
                                   {"steps", Json::array(steps)},
                                   {"result", heard.result},
                                   {"error", error}});
  print(whole.text() + "\n");
}

}  // namespace

void explain(const InspectorOptions& options) {
  Prober(options.timeout).probe_for(options.device, options.modes);
  Explanation heard;
  const ChildOutcome outcome =
      run_in_child([&](const Send& send) { explain_in_child(send, options); },
                   [&](const Record& record) { hear(record, heard); }, options.timeout);
  const bool has_died = !outcome.cause.empty() && outcome.ending != ChildOutcome::Ending::threw;
  const std::string error = text(has_died ? "the call " : "", outcome.cause);

  if (!heard.op.empty()) {
    if (!options.arguments.empty()) {
      nest_by_call(heard.steps);
    }
    if (options.json) {
      print_as_json(heard, error);
    } else {
      print(printable(heard.schema) + text("\non ", printable(heard.device), "\n\n"));
      (options.arguments.empty() ? print_possibilities : print_path)(heard);
    }
  }
  if (!error.empty()) {
    fail(ErrorKind::runtime, error, has_died && !outcome.output.empty() ? "\n" : "",
         has_died ? outcome.output : "");
  }
}

}  // namespace keyrail::cli
