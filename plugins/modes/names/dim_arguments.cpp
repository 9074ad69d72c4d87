#include "dim_arguments.hpp"

#include "named_call.hpp"

#include <algorithm>

namespace keyrail::names {
namespace {

// -1 if there is none.
int64_t find_position(const Tensor& tensor, std::string_view name) {
  const DimNames names(tensor);
  for (int64_t d = 0; d < names.size(); ++d) {
    if (names[d] != nullptr && names[d] == name) {
      return d;
    }
  }
  return -1;
}

// In a list of tensors, some may have a wildcard there.
int64_t position_among(const std::vector<Tensor>& tensors, std::string_view name) {
  for (const Tensor& tensor : tensors) {
    if (const int64_t d = find_position(tensor, name); d >= 0) {
      return d;
    }
  }
  return position_of(tensors.empty() ? Tensor() : tensors.front(), name);
}

// An operand that is broadcast to a higher rank keeps only its positions from the back.
int64_t origin_of(const Plan& plan, const kr_value* args, const kr_value& owner) {
  const auto rank = [](const kr_value& value) -> int64_t {
    return value.kind == KR_KIND_TENSOR && value.as.tensor != nullptr ? value.as.tensor->ndim : 0;
  };
  const auto is_higher = [&](uint32_t i) { return rank(args[i]) > rank(owner); };
  return std::ranges::any_of(plan.inputs, is_higher) ? -rank(owner) : 0;
}

}  // namespace

int64_t position_of(const Tensor& tensor, std::string_view name) {
  const int64_t d = find_position(tensor, name);
  if (d < 0) {
    fail(ErrorKind::value, "the name \"", printable(name), "\" is not found in ", DimNames(tensor));
  }
  return d;
}

PositionalArguments::PositionalArguments(const Plan& plan, const kr_value* args)
    : args_(args, args + plan.op->argument_count) {
  for (const uint32_t i : plan.dims) {
    const kr_argument& parameter = *plan.op->arguments[i];
    const size_t owner = std::string_view(parameter.name).ends_with("_other") ? 1 : 0;
    if (owner >= plan.inputs.size() ||
        (args[i].kind != KR_KIND_STRING && args[i].kind != KR_KIND_LIST)) {
      continue;
    }
    const std::vector<Tensor> tensors = NamedCall::tensors_in(args[plan.inputs[owner]]);
    const int64_t origin = origin_of(plan, args, args[plan.inputs[owner]]);
    Dims dims;
    for (const kr_value& item :
         args[i].kind == KR_KIND_LIST ? unbox<List<kr_value>>(args[i]) : std::span(args + i, 1)) {
      dims.push_back(item.kind == KR_KIND_STRING
                         ? origin + position_among(tensors, unbox<std::string_view>(item))
                         : unbox<int64_t>(item));
    }
    const bool is_single =
        args[i].kind == KR_KIND_STRING && (parameter.kinds & (1U << KR_KIND_INT)) != 0;
    args_[i] = is_single ? box(dims[0]) : lists_.emplace_back(IntList(dims)).raw();
  }
}

}  // namespace keyrail::names
