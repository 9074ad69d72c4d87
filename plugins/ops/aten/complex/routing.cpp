#include "complex/routing.hpp"

#include "complex/formulas.hpp"

#include <keyrail/plugin.hpp>

#include <deque>

namespace keyrail::aten {
namespace {

bool has_complex(const kr_call& call, const kr_value* args) {
  for (size_t i = 0; i < call.argument_count; ++i) {
    if (holds_complex(args[i])) [[unlikely]] {
      return true;
    }
  }
  return false;
}

struct Fork {
  kr_closure real;
  kr_closure complex;
};

kr_status run_fork(void* state, const kr_call* call, const kr_value* args, kr_value* slots) {
  const Fork& fork = *static_cast<const Fork*>(state);
  const kr_closure& chosen = has_complex(*call, args) ? fork.complex : fork.real;
  return chosen.function(chosen.state, call, args, slots);
}

kr_status decline(void* /*state*/, const kr_call* /*call*/, const kr_value* /*args*/,
                  kr_value* /*slots*/) {
  return KR_DECLINED;
}

kr_closure fork(kr_closure real, kr_closure complex) {
  // Never destroyed: a call may outlive main().
  static auto* const forks = new std::deque<Fork>();
  const kr_closure otherwise = real.function != nullptr ? real : kr_closure{decline, nullptr};
  return {run_fork, &forks->emplace_back(Fork{otherwise, complex})};
}

Results refuse(Call& call) {
  const kr_value* culprit = call.args().data();
  while (!holds_complex(*culprit)) {
    ++culprit;
  }
  fail(ErrorKind::unsupported, "it is not implemented for complex numbers, got ",
       describe(*culprit), "; apply it to real(), imag() or abs()");
}

}  // namespace

bool holds_complex(const kr_value& value) {
  if (value.kind == KR_KIND_TENSOR) {
    return is_complex(unbox<Tensor>(value).dtype());
  }
  if (value.kind == KR_KIND_TENSOR_LIST) {
    for (const Tensor& item : unbox<TensorList>(value)) {
      if (item && is_complex(item.dtype())) {
        return true;
      }
    }
  }
  return value.kind == KR_KIND_DTYPE && is_complex(unbox<DType>(value));
}

bool needs_complex_formula(const kr_call& call, const kr_value* args) {
  const std::string_view name = call.op->name;
  return has_complex(call, args) &&
         complex_formula(name.substr(name.rfind(':') + 1)).function != nullptr;
}

void route_complex_calls(std::string_view name, bool rule_declines, OperatorOptions& options) {
  const kr_closure formula = complex_formula(name);
  if (formula.function == nullptr) {
    for (kr_closure* step : {&options.adapter, &options.decomposition}) {
      if (step->function != nullptr && !holds_for_complex(name)) {
        *step = fork(*step, closure(refuse));
      }
    }
  } else if (options.shape_rule.function == nullptr) {
    options.decomposition = fork(options.decomposition, formula);
  } else {
    options.adapter = fork(options.adapter, formula);
    if (!rule_declines) {
      options.shape_rule = fork(options.shape_rule, {decline, nullptr});
    }
  }
}

}  // namespace keyrail::aten
