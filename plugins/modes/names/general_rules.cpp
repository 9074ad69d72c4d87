#include "rules.hpp"

namespace keyrail::names {
namespace {

bool works_in_place(const NamedCall& call) {
  const Plan& plan = call.plan();
  return (plan.op->arguments[plan.inputs.front()]->flags & KR_ARGUMENT_WRITTEN) != 0;
}

// With no dimension listed, all go or none do. The result's rank tells which, and `give` heeds it.
DimNames reduced(const NamedCall& call) {
  const DimNames names = call.names();
  return call.flag("keepdim") ? names : names.without(call.dims(0, names.size()));
}

}  // namespace

void untouched(NamedCall& call) { call.run(); }

void nameless(NamedCall& call) { call.give_none(); }

void same(NamedCall& call) {
  if (!call.give_as_they_are(call.input(0))) {
    call.give(call.names());
  }
}

void trailing(NamedCall& call) {
  DimNames names = call.names();
  names.widen(call.result().dim());
  call.give(names);
}

void pointwise(NamedCall& call) {
  const size_t count = call.plan().inputs.size();
  const Tensor& first = call.input(0);
  bool first_decides = static_cast<bool>(first);
  for (size_t i = 1; first_decides && i < count; ++i) {
    const kr_tensor* other = call.input(i).raw();
    first_decides = other == nullptr || other->names == first.raw()->names ||
                    (other->names == nullptr && other->ndim <= first.dim());
  }
  if (first_decides && call.give_as_they_are(first)) {
    return;
  }
  DimNames names;
  for (size_t i = 0; i < count; ++i) {
    broadcast(names, call.names(i));
  }
  call.give(names);
}

void reduction(NamedCall& call) { call.give(reduced(call)); }

void quantile(NamedCall& call) {
  DimNames names = call.names(1);
  if (call.flag("keepdim") || call.argument("dim").kind != KR_KIND_NONE) {
    names.extend(reduced(call));
  }
  call.give(names);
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
