#include "rules/pointwise.hpp"

#include "complex/routing.hpp"
#include "rules/derived_forms.hpp"
#include "rules/geometry.hpp"

#include <keyrail/aten.hpp>
#include <keyrail/closure.hpp>

#include <algorithm>

namespace keyrail::aten {
namespace {

constexpr size_t max_operands = 3;

// A call's arguments, of which operands can be replaced.
class Arguments {
 public:
  explicit Arguments(const Call& call) : size_(call.args().size()) {
    std::copy(call.args().begin(), call.args().end(), values_);
  }

  void replace(size_t i, Value operand) {
    owned_[i] = std::move(operand);
    values_[i] = owned_[i].raw();
  }
  List<kr_value> list() const { return {values_, size_}; }

 private:
  size_t size_;
  kr_value values_[KR_MAX_ARGUMENTS];
  std::array<Value, max_operands> owned_;
};

bool is_number(const kr_value& value) {
  return value.kind != KR_KIND_TENSOR && value.kind != KR_KIND_NONE;
}

bool is_host_scalar(const Tensor& tensor) { return tensor.dim() == 0 && tensor.device().is_host(); }

Tensor tensor_of(Scalar number, DType dtype, Device device) {
  return scalar_tensor(cast_number(number, dtype), dtype, device);
}

// The operands that are promoted.
List<kr_value> promoted(const Call& call, const Pointwise& rule) {
  return call.args().first(rule.operands).subspan(rule.has_condition ? 1 : 0);
}

DType computation_dtype(const Call& call, const Pointwise& rule) {
  const DType common = result_type(promoted(call, rule));
  return rule.converts_to_float && category_of(common) < Category::floating ? default_dtype
                                                                            : common;
}

DType operand_dtype(const Pointwise& rule, size_t i, DType computation) {
  return rule.has_condition && i == 0 ? DType::boolean : computation;
}

// Kernels use a number as float32 beside 16-bit floats, but `x == 0.1` must round it as x was.
bool needs_rounding(Scalar number, const Pointwise& rule, DType dtype) {
  if (!rule.gives_bool || !is_half(dtype)) {
    return false;
  }
  const auto exact = number.to<double>();
  const auto rounded = cast_number(number, dtype).to<double>();
  return rounded < exact || rounded > exact;
}

void check_operand(const Tensor& tensor, DType wanted, bool is_condition, Device device) {
  if (tensor.device() != device && !is_host_scalar(tensor)) {
    fail(ErrorKind::value, "expected every tensor on ", device, ", got ", tensor, " on ",
         tensor.device(), "; move it with to()");
  }
  if (is_condition && tensor.dtype() != wanted && tensor.dtype() != DType::uint8) {
    fail(ErrorKind::type, "expected a condition of bool, got ", tensor);
  }
}

// The first operand, if the rest are numbers that do not promote it or tensors just like it, and
// all are contiguous. This is the usual call, and the result is then one more such tensor.
const kr_tensor* uniform_operand(const Pointwise& rule, const kr_value* args) {
  if (args[0].kind != KR_KIND_TENSOR || rule.has_condition) {
    return nullptr;
  }
  const Tensor& first = Tensor::borrow(args[0].as.tensor);
  if (!first.is_contiguous() || !contains(rule.dtypes, first.dtype())) {
    return nullptr;
  }
  for (uint32_t i = 1; i < rule.operands; ++i) {
    if (args[i].kind == KR_KIND_TENSOR) {
      const Tensor& other = Tensor::borrow(args[i].as.tensor);
      if (other.dtype() != first.dtype() || other.device() != first.device() ||
          !other.is_contiguous() || other.sizes() != first.sizes()) {
        return nullptr;
      }
    } else if (is_number(args[i]) &&
               (is_half(first.dtype()) || !can_cast(Scalar(args[i]).dtype(), first.dtype()))) {
      return nullptr;
    }
  }
  return first.raw();
}

struct Context {
  Pointwise rule;
  kr_closure formula;
};

[[gnu::noinline]] kr_status run_general_rule(const Pointwise& rule, const kr_call* raw,
                                             const kr_value* args, kr_value* slots) {
  return guarded([&]() -> kr_status {
    if (needs_complex_formula(*raw, args)) {
      return KR_DECLINED;
    }
    Shapes out(raw, args, slots);
    pointwise_shape(out, rule);
    return out.status();
  });
}

kr_status run_rule(void* state, const kr_call* raw, const kr_value* args, kr_value* slots) {
  const Pointwise& rule = static_cast<const Context*>(state)->rule;
  const kr_tensor* like = uniform_operand(rule, args);
  if (like == nullptr) {
    return run_general_rule(rule, raw, args, slots);
  }
  return guarded([&] {
    const auto dtype = static_cast<DType>(like->dtype);
    if (rule.check != nullptr) {
      rule.check(Call(raw, args, slots), dtype);
    }
    const kr_tensor_desc desc = detail::describe(
        {like->sizes, like->ndim}, nullptr, rule.gives_bool ? DType::boolean : dtype, raw->device);
    return api().declare_result(raw, slots, &desc, KR_RESULT_ANY_STRIDES);
  });
}

kr_status run_adapter(void* state, const kr_call* raw, const kr_value* args, kr_value* slots) {
  return guarded([&] {
    const Call call(raw, args, slots);
    call.set_results(adapt_pointwise(call, static_cast<const Context*>(state)->rule));
  });
}

// Calls the operator again in float32, for which the device may well have a kernel.
Tensor call_widened(const Call& call, const Pointwise& rule, DType dtype) {
  Arguments arguments(call);
  for (size_t i = 0; i < rule.operands; ++i) {
    const Operand operand(call.args()[i]);
    if (operand.is_tensor() && operand.tensor().dtype() == dtype) {
      arguments.replace(i, operand.tensor().to(DType::float32));
    }
  }
  return call.op().call_boxed(arguments.list()).tensor().to(dtype);
}

kr_status run_formula(void* state, const kr_call* raw, const kr_value* args, kr_value* slots) {
  return guarded([&]() -> kr_status {
    const Context& context = *static_cast<const Context*>(state);
    const Pointwise& rule = context.rule;
    const Call call(raw, args, slots);
    const DType dtype = computation_dtype(call, rule);
    if (is_half(dtype) && !rule.gives_bool) {
      call.set_results(call_widened(call, rule, dtype));
      return KR_OK;
    }
    Arguments arguments(call);
    for (size_t i = 0; i < rule.operands; ++i) {
      const std::string_view type = call.op().arguments()[i]->type;
      if (is_number(args[i]) && type.starts_with("Tensor")) {
        arguments.replace(i, tensor_of(Scalar(args[i]), dtype, call.device()));
      }
    }
    return context.formula.function(context.formula.state, raw, arguments.list().data(), slots);
  });
}

}  // namespace

void pointwise_shape(Shapes& out, const Pointwise& rule) {
  const DType dtype = computation_dtype(out, rule);
  check_dtype(dtype, rule.dtypes);
  if (rule.check != nullptr) {
    rule.check(out, dtype);
  }

  std::array<kr_tensor*, max_operands> tensors{};
  size_t count = 0;
  Dims sizes;
  bool is_ready = true;
  bool is_contiguous = true;
  for (size_t i = 0; i < rule.operands; ++i) {
    const Operand operand(out.args()[i]);
    const bool is_condition = rule.has_condition && i == 0;
    if (operand.is_tensor()) {
      const Tensor& tensor = operand.tensor();
      tensors[count++] = tensor.raw();
      const DType wanted = operand_dtype(rule, i, dtype);
      check_operand(tensor, wanted, is_condition, out.device());
      sizes = broadcast_sizes(sizes, tensor.sizes());
      is_ready &= tensor.dtype() == wanted && tensor.device() == out.device();
      is_contiguous &= tensor.is_contiguous();
    } else if (!operand.is_none()) {
      is_ready &= !is_condition && !needs_rounding(operand.number(), rule, dtype);
    }
  }

  const DType result = rule.gives_bool ? DType::boolean : dtype;
  if (!is_ready || count == 0) {
    out.decline();
  } else if (is_contiguous) {
    out.add_any_strides(sizes, result);
  } else {
    const TensorList borrowed(&Tensor::borrow(tensors[0]), count);
    out.add(sizes, strides_following(sizes, borrowed), result, KR_RESULT_ANY_STRIDES);
  }
}

Results adapt_pointwise(const Call& call, const Pointwise& rule) {
  const DType dtype = computation_dtype(call, rule);
  const List<kr_value> operands = promoted(call, rule);
  // Beside such a tensor a host scalar can travel as a number, with no copy and no rounding.
  const bool has_anchor = std::any_of(operands.begin(), operands.end(), [](const kr_value& value) {
    return value.kind == KR_KIND_TENSOR && !is_host_scalar(unbox<Tensor>(value));
  });
  // Here converting it gives the same and reads no element, so a model can bind the call.
  const bool converts_on_host =
      (dtype == DType::float32 || dtype == DType::float64) && call.device().is_host();

  Arguments arguments(call);
  for (size_t i = 0; i < rule.operands; ++i) {
    const Operand operand(call.args()[i]);
    const DType wanted = operand_dtype(rule, i, dtype);
    const bool is_condition = rule.has_condition && i == 0;
    if (operand.is_tensor()) {
      const Tensor& tensor = operand.tensor();
      if (has_anchor && !is_condition && is_host_scalar(tensor) && !converts_on_host) {
        arguments.replace(i, tensor.item());
      } else {
        arguments.replace(i, tensor.to(wanted).to(call.device()));
      }
    } else if (operand.is_none()) {
      continue;
    } else if (i == 0 && (is_condition || !has_anchor)) {
      arguments.replace(i, tensor_of(operand.number(), wanted, call.device()));
    } else if (needs_rounding(operand.number(), rule, dtype)) {
      arguments.replace(i, cast_number(operand.number(), dtype));
    }
  }
  return forward(call, call.op(), arguments.list());
}

PointwiseClosures pointwise_closures(const Pointwise& rule, kr_closure formula) {
  if (rule.operands == 0 || rule.operands > max_operands) {
    fail(ErrorKind::value, "a pointwise operator has 1 to ", max_operands, " operands, not ",
         rule.operands);
  }
  const auto context = std::make_shared<Context>(Context{rule, formula});
  detail::keep_forever(context);
  return {{run_rule, context.get()},
          {run_adapter, context.get()},
          {formula.function != nullptr ? run_formula : nullptr, context.get()}};
}

}  // namespace keyrail::aten
