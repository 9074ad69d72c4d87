#include "loaded_method.hpp"

#include "execution/executor.hpp"
#include "execution/layout.hpp"
#include "execution/placement.hpp"
#include "execution/resolution.hpp"
#include "execution/weight_wrapping.hpp"
#include "graph/printing.hpp"
#include "graph/verify.hpp"
#include "partition/partition.hpp"
#include "trees.hpp"

namespace keyrail::model {

LoadedMethod::LoadedMethod(Function function, const kr_model& model)
    : function_(std::move(function)),
      model_(model),
      input_side_(function_.graph, function_.parameters, function_.graph.body.parameters),
      output_side_(function_.graph, function_.result, function_.graph.body.results),
      checks_(function_),
      optimizer_(model.settings(), std::make_shared<Folds>()) {
  const Settings& settings = model.settings();
  Graph& graph = function_.graph;
  verify(graph);
  if (settings.weight_wrapper == nullptr) {
    compile_parts(graph, settings.device);
  }
  resolve_operators(graph, settings.device, settings.scope.fallback.value_or(Fallback::warn));
  const Aliasing aliasing(graph);
  if (!settings.allow_unsupported) {
    require_runnable(graph);
  }
  wrap_weights(graph, aliasing, settings);
  has_state_ = place_weights(graph, aliasing, settings);
  plan(aliasing);
}

LoadedMethod::LoadedMethod(const LoadedMethod& original, const kr_model& model)
    : function_(original.with_copied_state()),
      model_(model),
      input_side_(function_.graph, function_.parameters, function_.graph.body.parameters),
      output_side_(function_.graph, function_.result, function_.graph.body.results),
      checks_(function_),
      has_state_(original.has_state_),
      optimizer_(model.settings(), original.optimizer_.folds()) {
  plan(Aliasing(function_.graph));
}

Function LoadedMethod::with_copied_state() const {
  const std::lock_guard lock(state_mutex_.get());
  Function copy = function_;
  std::map<const kr_storage*, Storage> copies;
  for (Variable& variable : copy.graph.variables) {
    if (variable.origin != Origin::weight) {
      continue;
    }
    const Tensor weight = variable.value.tensor();
    const Storage source = weight.storage();
    if (!source || (source.raw()->flags & KR_STORAGE_CONSTANT) != 0) {
      continue;
    }
    Storage& target = copies[source.raw()];
    if (!target) {
      target = Storage::allocate(source.device(), source.nbytes());
      target.copy_from(source, source.nbytes());
    }
    variable.value = Tensor::over(target, weight.dtype(), weight.sizes(), weight.strides(),
                                  weight.storage_offset());
  }
  model_.settings().device.synchronize();
  return copy;
}

void LoadedMethod::plan(const Aliasing& aliasing) {
  const Graph& graph = function_.graph;
  plan_ = make_plan(graph, &aliasing, model_.settings());

  for (size_t i = 0; i < graph.body.parameters.size(); ++i) {
    const VariableId id = graph.body.parameters[i];
    input_orders_.push_back(aliasing.must_restore(id) ? &*graph.variables[id].type.dim_order
                                                      : nullptr);
    if (aliasing.is_written(id)) {
      input_side_.slot(i).flags |= KR_SLOT_WRITTEN;
    }
  }

  name = function_.name.c_str();
  input_count = graph.body.parameters.size();
  output_count = graph.body.results.size();
  inputs = input_side_.slots();
  outputs = output_side_.slots();
  parameters = input_side_.structure();
  result = output_side_.structure();
}

Tensor LoadedMethod::prepare(size_t index, const Tensor& given) const {
  const Tensor moved = given.to(model_.settings().device);
  return input_orders_[index] != nullptr ? in_dim_order(moved, *input_orders_[index]) : moved;
}

script::Data LoadedMethod::read(std::span<const kr_value> arguments) const {
  checks_.check(arguments);
  script::Data read(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const kr_value& argument = arguments[i];
    if (argument.kind == KR_KIND_TENSOR) {
      read[i] = prepare(i, unbox<Tensor>(argument));
    } else if (argument.kind == KR_KIND_INT && inputs[i]->kind == KR_KIND_FLOAT) {
      read[i] = static_cast<double>(argument.as.integer);
    } else {
      read[i] = Datum::from(argument);
    }
  }
  return read;
}

Datum LoadedMethod::run_as_written(script::Data inputs, const Progress& progress) const {
  Settings settings = model_.settings();
  settings.progress = progress;
  Executor executor(plan_, settings);
  for (size_t i = 0; i < inputs.size(); ++i) {
    executor.set_input(i, std::move(inputs[i]));
  }
  return Datum::new_tuple(executor.run_for_all());
}

void LoadedMethod::run(std::span<const kr_value> arguments, kr_value* results) const {
  const Progress progress = model_.begin_run().progress;
  const script::Data given = read(arguments);
  std::unique_lock lock(state_mutex_.get(), std::defer_lock);
  if (has_state_) {
    lock.lock();
  }

  std::optional<Datum> all = optimizer_.run({given, false, false, body_, progress});
  if (!all) {
    all = run_as_written(given, progress);
  }
  for (size_t i = 0; i < output_count; ++i) {
    results[i] = script::to_value(all->items()[i]).release();
  }
  // The model may have written to a copy that stood in for an input.
  for (size_t i = 0; i < arguments.size(); ++i) {
    if ((inputs[i]->flags & KR_SLOT_WRITTEN) != 0 && given[i].is(script::Kind::tensor) &&
        !given[i].tensor().is(unbox<Tensor>(arguments[i]))) {
      copy_into(unbox<Tensor>(arguments[i]), given[i].tensor());
    }
  }
}

void LoadedMethod::examine(std::span<const kr_value> arguments, const Examiner& examine) const {
  const script::Data given = read(arguments);
  const std::lock_guard lock(state_mutex_.get());
  examine(optimizer_, {given, false, false, body_, model_.begin_run().progress});
}

ValueTree LoadedMethod::call(const kr_tree& arguments) const {
  std::vector<Value> results(output_count);
  auto* slots = reinterpret_cast<kr_value*>(results.data());
  if (const auto flat = flat_arguments(arguments)) {
    run(*flat, slots);
  } else {
    run(flatten_arguments(*this, arguments), slots);
  }
  return nest(*result, results);
}

std::string LoadedMethod::graph(kr_graph_format format) const {
  return format == KR_GRAPH_JSON ? to_json(function_) : to_text(function_);
}

}  // namespace keyrail::model
