#include "executor.hpp"

#include "layout.hpp"
#include "script/machine.hpp"
#include "steps.hpp"

#include <keyrail/call_text.hpp>
#include <keyrail/operator.hpp>

#include <algorithm>

namespace keyrail::model {

using script::Data;
using script::Kind;

struct Executor::Frame {
  kr_site site_of(const Step& at) const {
    kr_site site = at.site;
    site.module_path = module_path != nullptr ? module_path : site.module_path;
    return site;
  }

  const Plan& plan;
  Activation values;
  /// That of the module whose method runs, or that of the caller. NULL outside scripts.
  const char* module_path;
  /// Keeps the path alive.
  Datum module = {};
  const Step* step = nullptr;
};

namespace {

bool is_true(const Datum& datum) {
  if (datum.is(Kind::boolean)) [[likely]] {
    return datum.boolean();
  }
  return (datum.is(Kind::tensor) ? datum.tensor().item() : datum.number()).to<bool>();
}

void clear(Datum* registers, size_t count) {
  for (Datum& datum : std::span(registers, count)) {
    if (datum.identity() != nullptr) {
      datum = Datum();
    }
  }
}

// The rows of a scan keep the name that they had.
void name_rows(const Tensor& stacked, const std::string& name) {
  std::vector<std::string> names = stacked.names();
  if (!name.empty() && std::ranges::count(names, name) == 0) {
    names[0] = name;
    stacked.set_names(names);
  }
}

}  // namespace

Executor::Executor(const Plan& plan, const Settings& settings, Linker* linker)
    : Context(settings.device, settings.scope),
      plan_(plan),
      progress_(settings.progress),
      linker_(linker) {
  stack_.reserve(linker != nullptr ? 8 : 1);
  registers_for(plan);
}

Datum Executor::run() {
  try {
    run(plan_, stack_[0].data());
  } catch (const script::Raised& raised) {
    throw script::Raised(raised.class_name(), raised.argument(), chain_of_calls());
  } catch (const Error& error) {
    throw Error(error.kind(), error.message() + chain_of_calls(), error.plugin(), error.op());
  }
  scope.set_site(nullptr);
  done_ = plan_.graph->body.nodes.size();
  report();
  return stack_[0][plan_.parameter_count];
}

Data Executor::run_for_all() {
  run();
  const Datum* first = stack_[0].data() + plan_.parameter_count;
  return {first, first + plan_.graph->body.results.size()};
}

std::string Executor::chain_of_calls() const {
  constexpr size_t at_each_end = 10;
  std::string chain;
  for (size_t i = 0; i < trace_.size(); ++i) {
    if (i < at_each_end || i + at_each_end >= trace_.size()) {
      chain += text(i == 0 ? "\n  at " : "\n  called from ", trace_[i]);
    } else if (i == at_each_end) {
      chain += text("\n  ... ", trace_.size() - 2 * at_each_end, " more calls");
    }
  }
  return chain;
}

void Executor::report() const {
  progress_.report(KR_STAGE_RUN, done_, plan_.graph->body.nodes.size());
}

void Executor::enter(const Frame& frame, const Step& step) {
  site_ = frame.site_of(step);
  scope.set_site(&site_);
}

Datum* Executor::registers_for(const Plan& plan) {
  if (depth_ >= script::max_call_depth) {
    fail(ErrorKind::runtime, "calls nest more than ", script::max_call_depth, " deep");
  }
  stack_.resize(std::max(stack_.size(), depth_ + 1));
  Data& registers = stack_[depth_];
  if (registers.size() < plan.register_count) {
    registers = Data(std::max<size_t>(plan.register_count, linker_ != nullptr ? 48 : 0));
  }
  return registers.data();
}

void Executor::run(const Plan& plan, Datum* registers) {
  Frame frame{plan,
              {registers, plan.constants.data(), plan.graph},
              frame_ != nullptr ? frame_->module_path : nullptr};
  if (plan.parameter_count > 0 && registers[0].is(Kind::object) &&
      registers[0].record().definition->kind == script::Class::Kind::module) {
    frame.module = registers[0];
    frame.module_path = frame.module.record().path.c_str();
  }
  const Frame* caller = std::exchange(frame_, &frame);
  const size_t depth = depth_++;
  const size_t outer_clean_ups = clean_ups_.size();
  try {
    execute(frame, 0);
  } catch (...) {
    if (frame.step != nullptr && frame.step->node != nullptr) {
      const std::string place = describe(frame.site_of(*frame.step));
      if (!place.empty() || !plan.name.empty()) {
        trace_.push_back(text(place, place.empty() || plan.name.empty() ? "" : " in ", plan.name));
      }
    }
    // The first error is the one to tell of, so any from a clean-up is dropped.
    const std::vector<std::string> trace = trace_;
    while (clean_ups_.size() > outer_clean_ups) {
      frame_ = &frame;
      depth_ = depth + 1;
      try {
        clean_up(frame, 1);
      } catch (const Error&) {
        trace_ = trace;
      }
    }
    frame_ = caller;
    depth_ = depth;
    throw;
  }
  frame_ = caller;
  depth_ = depth;
}

Datum Executor::finish_call(const Plan& plan, Datum* registers) {
  report();
  run(plan, registers);
  Datum result = std::move(registers[plan.parameter_count]);
  clear(registers, plan.register_count);
  return result;
}

void Executor::invoke(Frame& frame, const Step& step) {
  Datum* registers = registers_for(*step.callee);
  for (size_t i = 0; i < step.sources.size(); ++i) {
    registers[i] = take(frame.values, step.sources[i]);
  }
  store(frame.values, step, finish_call(*step.callee, registers));
}

Datum Executor::call_method(const std::string& name, Data arguments) {
  if (linker_ == nullptr || !arguments[0].is(Kind::object)) {
    fail(ErrorKind::type, arguments[0].kind_name(), " has no method ", printable(name));
  }
  const Plan& plan = linker_->method(arguments[0].record().definition, name);
  if (arguments.size() != plan.parameter_count) {
    fail(ErrorKind::type, plan.name, " takes ", plan.parameter_count, " arguments, got ",
         arguments.size());
  }
  Datum* registers = registers_for(plan);
  std::ranges::move(arguments, registers);
  return finish_call(plan, registers);
}

void Executor::clean_up(Frame& frame, size_t count) {
  for (; count > 0; --count) {
    const size_t first = clean_ups_.back();
    clean_ups_.pop_back();
    execute_nested(frame, first);
  }
}

void Executor::execute_nested(Frame& frame, size_t first) {
  if (++depth_ > script::max_call_depth) {
    fail(ErrorKind::runtime, "calls nest more than ", script::max_call_depth, " deep");
  }
  const Step* outer = frame.step;
  execute(frame, first);
  frame.step = outer;
  --depth_;
}

void Executor::execute(Frame& frame, size_t first) {
  const Step* const steps = frame.plan.steps.data();
  const Activation values = frame.values;
  for (const Step* next = steps + first;;) {
    const Step& step = *next++;
    frame.step = &step;
    switch (step.action) {
      case Action::node:
        run_node(frame, step);
        break;
      case Action::call:
        enter(frame, step);
        step.call->run(values, step.targets);
        break;
      case Action::builtin:
        enter(frame, step);
        store(values, step, step.builtin->function({step.sources, values, *this, step.node}));
        break;
      case Action::get:
        values.registers[step.targets[0]] = slot_of(values[step.sources[0]], step.number);
        break;
      case Action::invoke:
        invoke(frame, step);
        break;
      case Action::move:
        for (size_t i = 0; i < step.targets.size(); ++i) {
          values.registers[step.targets[i]] = take(values, step.sources[i]);
        }
        break;
      case Action::copy_constant:
        store(values, step, Datum::from(step.constant->raw()));
        break;
      case Action::restore:
        enter(frame, step);
        store(values, step, in_dim_order(values[{step.targets[0]}].tensor(), step.dim_order));
        break;
      case Action::jump_unless:
        if (!values[step.sources[0]].is(Kind::boolean)) {
          enter(frame, step);
        }
        next = is_true(values[step.sources[0]]) ? next : steps + step.number;
        break;
      case Action::jump_back:
        report();
        next = steps + step.number;
        break;
      case Action::jump:
        next = steps + step.number;
        break;
      case Action::report:
        done_ = depth_ == 1 ? step.number : done_;
        report();
        break;
      case Action::defer:
        clean_ups_.push_back(next - steps);
        next = steps + step.number;
        break;
      case Action::clean_up:
        clean_up(frame, step.number);
        break;
      case Action::scan:
        scan(frame, step);
        next = steps + step.number;
        break;
      case Action::end:
        return;
      case Action::refuse:
        fail(ErrorKind::unsupported, "the model reached the unsupported operator ",
             printable(step.node->name), ": ", printable(step.node->obstacle));
    }
    for (const Register dying : step.dying) {
      values.registers[dying] = Datum();
    }
  }
}

void Executor::run_node(Frame& frame, const Step& step) {
  enter(frame, step);
  if (step.node->kind == NodeKind::method) {
    store(frame.values, step, call_method(step.node->name, take_all(frame.values, step)));
  } else {
    run_plain_node(frame.values, step);
  }
}

void Executor::scan(Frame& frame, const Step& step) {
  static const Operator select("aten::select.int");
  static const Operator stack("aten::stack");
  const size_t carried = step.node->carried;
  const size_t output_count = step.node->outputs.size();
  const auto output = [&](size_t i) -> Datum& { return frame.values.registers[step.targets[i]]; };
  const auto parameter = [&](size_t i) -> Datum& { return output(output_count + i); };
  const auto result = [&](size_t i) -> Datum& { return parameter(step.sources.size() + i); };

  Data values = take_all(frame.values, step);
  const Tensor& first = values[carried].tensor();
  for (const Datum& sequence : std::span(values).subspan(carried)) {
    if (sequence.tensor().size(0) != first.size(0) || first.size(0) == 0) {
      fail(ErrorKind::value, "map and scan need one or more rows, and as many in each tensor: got ",
           first, " and ", sequence.tensor());
    }
  }

  std::vector<std::vector<Tensor>> rows(output_count - carried);
  for (int64_t row = 0; row < first.size(0); ++row) {
    enter(frame, step);
    for (size_t i = 0; i < values.size(); ++i) {
      parameter(i) = i < carried ? std::move(values[i]) : select.call(values[i].tensor(), 0, row);
    }
    execute_nested(frame, &step - frame.plan.steps.data() + 1);
    for (size_t i = 0; i < carried; ++i) {
      values[i] = std::move(result(i));
    }
    for (size_t i = carried; i < output_count; ++i) {
      rows[i - carried].push_back(std::exchange(result(i), {}).tensor());
    }
    report();
  }
  enter(frame, step);
  for (size_t i = 0; i < output_count; ++i) {
    output(i) = i < carried ? std::move(values[i]) : stack.call(TensorList(rows[i - carried]));
    if (i >= carried) {
      name_rows(output(i).tensor(), first.names().at(0));
    }
  }
}

}  // namespace keyrail::model
