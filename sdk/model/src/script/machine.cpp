#include "machine.hpp"

#include "execution/executor.hpp"
#include "execution/placement.hpp"
#include "execution/process_mutex.hpp"
#include "execution/resolution.hpp"
#include "graph/printing.hpp"
#include "graph/verify.hpp"
#include "reach.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

ErrorKind kind_of_class(std::string_view name) {
  constexpr std::pair<std::string_view, ErrorKind> kinds[] = {
      {"builtins.ValueError", ErrorKind::value},
      {"builtins.TypeError", ErrorKind::type},
      {"builtins.IndexError", ErrorKind::index},
      {"builtins.KeyError", ErrorKind::not_found},
      {"builtins.NotImplementedError", ErrorKind::unsupported}};
  const auto* found = std::ranges::find(kinds, name, [](const auto& pair) { return pair.first; });
  return found != std::end(kinds) ? found->second : ErrorKind::runtime;
}

// A script's message may have lines, but nothing else that a terminal would act on.
std::string printable_lines(std::string_view raw) {
  std::string lines;
  for (size_t end = 0; (end = raw.find('\n')) != std::string_view::npos;) {
    lines += printable(raw.substr(0, end)) + "\n";
    raw.remove_prefix(end + 1);
  }
  return lines + printable(raw);
}

/// A procedure on the machine's device.
struct Unit {
  model::Graph graph;
  model::Plan plan = {};
  bool is_checked = false;
};

}  // namespace

Raised::Raised(std::string class_name, std::string argument, const std::string& calls)
    : Error(kind_of_class(class_name), text(printable(class_name), argument.empty() ? "" : ": ",
                                            printable_lines(argument), calls)),
      class_name_(std::move(class_name)),
      argument_(std::move(argument)) {}

struct Machine::State final : model::Linker {
  State(std::shared_ptr<Program> program, const model::Settings& settings)
      : program(std::move(program)), settings(settings), placer(settings.device) {}

  const model::Plan& method(const ClassPtr& owner, const std::string& name) override {
    const Procedure* procedure = program->find_method(owner, name);
    if (procedure == nullptr) {
      fail(ErrorKind::not_found, printable(owner->name), " has no method ", printable(name));
    }
    return plan_of(*procedure);
  }

  const model::Plan& plan_of(const Procedure& procedure) {
    const std::lock_guard lock(mutex.get());
    Unit& unit = unit_of(procedure);
    if (!unit.is_checked && !settings.allow_unsupported) {
      require_runnable(procedure);
    }
    unit.is_checked = true;
    return unit.plan;
  }

  // Nothing is kept unless all that it calls could be planned.
  Unit& unit_of(const Procedure& procedure) {
    if (const auto found = units.find(&procedure); found != units.end()) {
      return found->second;
    }
    std::map<const Procedure*, Unit> added;
    for (const Procedure* callee : with_callees({&procedure})) {
      if (!units.contains(callee)) {
        plan(*callee, added[callee]);
      }
    }
    settings.device.synchronize();
    for (auto& [source, unit] : added) {
      for (model::Step& step : unit.plan.steps) {
        if (step.action == model::Action::invoke) {
          const Procedure* callee = step.node->callee;
          step.callee = &(added.contains(callee) ? added : units).at(callee).plan;
        }
      }
    }
    units.merge(added);
    return units.at(&procedure);
  }

  void plan(const Procedure& procedure, Unit& unit) {
    model::Graph& graph = unit.graph = procedure.graph;
    model::verify(graph);
    model::resolve_operators(graph, settings.device,
                             settings.scope.fallback.value_or(Fallback::warn));
    for (model::Variable& variable : graph.variables) {
      if (variable.value.is_tensor()) {
        variable.value = placer.place(variable.value.tensor(), KR_STORAGE_CONSTANT);
      }
    }
    unit.plan = model::make_plan(graph, nullptr, settings);
    unit.plan.name = printable(procedure.name);
  }

  // Callees mostly come after their callers, so going backwards settles in a few rounds. What is
  // still missed then is an error when it is reached.
  void require_runnable(const Procedure& procedure) const {
    constexpr int max_rounds = 8;
    const std::vector<const Procedure*> all = with_callees({&procedure});
    model::BarriersOfCallees known;
    bool changed = true;
    for (int round = 0; changed && round < max_rounds; ++round) {
      changed = false;
      for (auto callee = all.rbegin(); callee != all.rend(); ++callee) {
        const model::Barriers found = model::barriers_of(units.at(*callee).graph, known);
        changed = std::exchange(known[*callee], found) != found || changed;
      }
    }
    model::require_runnable(known[&procedure]);
  }

  std::shared_ptr<Program> program;
  model::Settings settings;
  model::ProcessMutex<std::mutex> mutex;
  model::Placer placer;
  std::map<const Procedure*, Unit> units;
};

Machine::Machine(std::shared_ptr<Program> program, const model::Settings& settings)
    : state_(std::make_unique<State>(std::move(program), settings)) {}

Machine::~Machine() = default;

void Machine::prepare(const Procedure& procedure) { state_->plan_of(procedure); }

Datum Machine::run(const Procedure& procedure, Data arguments) {
  return run(procedure, std::move(arguments), state_->settings.progress);
}

Datum Machine::run(const Procedure& procedure, Data arguments, const model::Progress& progress) {
  const model::Plan& plan = state_->plan_of(procedure);
  if (arguments.size() != plan.parameter_count) {
    fail(ErrorKind::type, plan.name, " takes ", plan.parameter_count, " arguments, got ",
         arguments.size());
  }
  model::Settings settings = state_->settings;
  settings.progress = progress;
  model::Executor executor(plan, settings, state_.get());
  for (size_t i = 0; i < arguments.size(); ++i) {
    executor.set_input(i, std::move(arguments[i]));
  }
  return executor.run();
}

std::string Machine::print(const Procedure& procedure, kr_graph_format format) {
  const std::lock_guard lock(state_->mutex.get());
  state_->unit_of(procedure);
  const std::vector<const Procedure*> all = with_callees({&procedure});

  // Modules of one class with different constants have methods of one name.
  std::map<const Procedure*, std::string> names;
  std::map<std::string, size_t> counts;
  for (const Procedure* one : all) {
    const size_t count = ++counts[one->name];
    names[one] = count == 1 ? one->name : text(one->name, "#", count);
  }

  std::vector<model::Function> functions(all.size());
  std::string listing;
  for (size_t i = 0; i < all.size(); ++i) {
    model::Function& function = functions[i];
    function.name = names[all[i]];
    function.graph = state_->units.at(all[i]).graph;
    function.result.path = "output";
    function.parameters.kind = KR_STRUCTURE_TUPLE;
    for (const Parameter& parameter : all[i]->parameters) {
      function.parameters.children.push_back({.key = parameter.name, .path = parameter.name});
    }
    model::for_each_node(function.graph.body, [&](model::Node& node) {
      node.name = node.callee != nullptr ? names[node.callee] : node.name;
    });
    listing += format == KR_GRAPH_TEXT ? text(i > 0 ? "\n" : "", model::to_text(function)) : "";
  }
  return format == KR_GRAPH_TEXT ? listing
                                 : model::to_json(functions[0], std::span(functions).subspan(1));
}

}  // namespace keyrail::script
