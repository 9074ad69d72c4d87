#include "sketch.hpp"

#include "optimization/passes/geometry.hpp"

#include <keyrail/aten.hpp>

#include <cmath>

namespace {

Tensor varied(IntList sizes, double low, size_t seed) {
  std::vector<float> elements(kr::product(sizes));
  for (size_t i = 0; i < elements.size(); ++i) {
    const double fraction = std::fmod(std::sqrt(2 + seed * 7.3) * (i + 1) * (i + 3), 1);
    elements[i] = static_cast<float>(low + fraction * (2 - low));
  }
  return Tensor::of<float>(elements, sizes);
}

// The outputs, then the inputs.
std::vector<Tensor> run(const Trace& trace, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> values(trace.tensors.size());
  std::vector<TensorId> seen = trace.outputs;
  seen.insert(seen.end(), trace.inputs.begin(), trace.inputs.end());
  for (TensorId id = 0; id < values.size(); ++id) {
    values[id] = trace.tensors[id].weight;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    values[trace.inputs[i]] = kr::clone(inputs[i]);
  }
  kr::Operator("rng::set_state").call<void>(1, 0);
  for (const passes::TracedCall& call : trace.calls) {
    const kr::Results results = passes::call_with(call.op, call.arguments, trace.device,
                                                  [&](TensorId id) { return values.at(id); });
    for (size_t i = 0; i < results.size(); ++i) {
      const Term& term = call.results[i];
      for (size_t k = 0; k < term.tensors.size(); ++k) {
        values[term.tensors[k]] =
            term.is_tensor() ? results.tensor(i) : kr::unbox<kr::TensorList>(results[i])[k];
      }
    }
  }
  std::vector<Tensor> tensors(seen.size());
  std::ranges::transform(seen, tensors.begin(), [&](TensorId id) { return values[id]; });
  return tensors;
}

void check_same(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected) {
  REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i);
    REQUIRE(passes::has_same_type(actual[i], expected[i]));
    CHECK(passes::has_same_layout(actual[i], expected[i]));
    CHECK(kr::allclose(actual[i], expected[i], 1e-4, 1e-5, /*equal_nan=*/true));
    CHECK(actual[i].is_constant() == expected[i].is_constant());
    for (size_t k = 0; k < i; ++k) {
      CHECK((actual[i].raw()->storage == actual[k].raw()->storage) ==
            (expected[i].raw()->storage == expected[k].raw()->storage));
    }
  }
}

std::string_view short_name(const passes::TracedCall& call) {
  const std::string_view name = call.op.name().substr(0, call.op.name().find('.'));
  return name.starts_with("aten::") ? name.substr(6) : name;
}

}  // namespace

TensorId Sketch::input(IntList sizes, double low) {
  return input(varied(sizes, low, trace.tensors.size()));
}

TensorId Sketch::weight(IntList sizes, double low) {
  return weight(varied(sizes, low, trace.tensors.size()));
}

TensorId Sketch::input(const Tensor& value) {
  inputs_.push_back(value);
  return trace.inputs.emplace_back(trace.add({passes::shape_of(value)}));
}

TensorId Sketch::weight(const Tensor& value) { return trace.add_weight(value); }

TensorId Sketch::operator()(const char* op, std::initializer_list<Argument> arguments) {
  trace.calls.push_back(
      trace.infer(kr::Operator(kr::text("aten::", op)), {arguments.begin(), arguments.end()}, {}));
  return passes::result_of(trace.calls.back());
}

std::string Sketch::after(std::initializer_list<Pass> to_run,
                          std::initializer_list<TensorId> outputs) {
  trace.outputs = outputs;
  const std::vector<Tensor> expected = run(trace, inputs_);
  for (const Pass& pass : to_run) {
    pass(trace);
  }
  check_same(run(trace, inputs_), expected);
  std::string names;
  for (const passes::TracedCall& call : trace.calls) {
    names += kr::text(names.empty() ? "" : " ", short_name(call));
  }
  return names;
}

std::string Sketch::argument(std::string_view op, size_t position) const {
  const auto call = std::ranges::find(trace.calls.rbegin(), trace.calls.rend(), op, short_name);
  REQUIRE(call != trace.calls.rend());
  const Term& term = call->arguments[position];
  return term.is_tensor() ? kr::text(trace.shape(term.tensor()).sizes())
                          : kr::describe(term.value.raw());
}

void fold(Trace& trace) {
  passes::Folds folds;
  passes::fold_constants(trace, folds);
}
