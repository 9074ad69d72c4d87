#include "rules.hpp"

namespace keyrail::names {
namespace {

bool works_in_place(const NamedCall& call) {
  const Plan& plan = call.plan();
  return (plan.op->arguments[plan.inputs.front()]->flags & KR_ARGUMENT_WRITTEN) != 0;
}

}  // namespace

void untouched(NamedCall& call) { call.run(); }

void nameless(NamedCall& call) { call.give_none(); }

void same(NamedCall& call) { call.give(call.names()); }

void trailing(NamedCall& call) {
  DimNames names = call.names();
  names.widen(call.result().dim());
  call.give(names);
}

void pointwise(NamedCall& call) {
  DimNames names = call.names();
  const kr_names* first = call.input(0) ? call.input(0).raw()->names : nullptr;
  for (size_t i = 1; i < call.plan().inputs.size(); ++i) {
    const Tensor& operand = call.input(i);
    if (operand && (first == nullptr || operand.raw()->names != first)) {
      broadcast(names, DimNames(operand));
    }
  }
  call.give(names);
}

void reduction(NamedCall& call) {
  const DimNames names = call.names();
  if (call.flag("keepdim")) {
    return call.give(names);
  }
  const Dims dims = call.dims(0, names.size());
  call.give(dims.empty() ? DimNames() : names.without(dims));
}

// The decomposition was written without names, as a model was.
void by_parts(NamedCall& call) {
  const Lenient lenient;
  by_checked_parts(call);
}

void by_checked_parts(NamedCall& call) {
  if (works_in_place(call) || !call.run_by_parts()) {
    call.give_none();
  }
}

}  // namespace keyrail::names
