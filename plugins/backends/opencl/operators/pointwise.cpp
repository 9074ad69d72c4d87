// The operators that are one function of kernels/map.cl.
#include "operators/families.hpp"
#include "operators/map.hpp"

namespace keyrail::opencl {
namespace {

DType common_dtype(const Operand& a, const Operand& b) {
  return (a.is_tensor() ? a : b).tensor().dtype();
}

// A number as a tensor of `dtype` would hold it.
Operand rounded(const Operand& operand, DType dtype) {
  if (operand.is_tensor() || !is_half(dtype)) {
    return operand;
  }
  const Scalar number = operand.number();
  return dtype == DType::float16 ? float{number.to<Float16>()} : float{number.to<BFloat16>()};
}

template <Function function>
void unary(Queue& queue, const Tensor& out, const Tensor& x) {
  map(queue, function, x.dtype(), out, x);
}

template <Function function>
void binary(Queue& queue, const Tensor& out, Operand a, Operand b) {
  map(queue, function, common_dtype(a, b), out, a, b);
}

// For functions that jump, where the last bit of a number can change the result.
template <Function function>
void stepwise(Queue& queue, const Tensor& out, Operand a, Operand b) {
  const DType dtype = common_dtype(a, b);
  map(queue, function, dtype, out, rounded(a, dtype), rounded(b, dtype));
}

template <Function function>
void with_alpha(Queue& queue, const Tensor& out, Operand a, Operand b, Scalar alpha) {
  map(queue, function, out.dtype(), out, a, b, alpha);
}

void divide(Queue& queue, const Tensor& out, Operand a, Operand b,
            std::optional<std::string_view> mode) {
  const Function rounding = mode == "floor" ? MAP_DIV_FLOOR : MAP_DIV_TRUNC;
  map(queue, mode ? rounding : MAP_DIV, out.dtype(), out, a, b);
}

// In any dtype, bool too, -1 has every bit set.
void bitwise_not(Queue& queue, const Tensor& out, const Tensor& x) {
  map(queue, MAP_XOR, x.dtype(), out, x, -1);
}

void where(Queue& queue, const Tensor& out, Operand condition, Operand a, Operand b) {
  map(queue, MAP_WHERE, out.dtype(), out, condition, a, b);
}

void copy_(Queue& queue, const Tensor& out, const Tensor& /*self*/, const Tensor& source,
           bool /*non_blocking*/) {
  copy(queue, out, source);
}

void fill_(Queue& queue, const Tensor& out, const Tensor& /*self*/, Scalar value) {
  map(queue, MAP_COPY, out.dtype(), out, value);
}

// The arguments after `step` only describe the result.
void arange(Queue& queue, const Tensor& out, Scalar start, Scalar /*end*/, Scalar step,
            const kr_value& /*dtype*/, const kr_value& /*layout*/, const kr_value& /*device*/,
            const kr_value& /*pin_memory*/) {
  const DType real = queue.hardware().has_float64 ? DType::float64 : DType::float32;
  map(queue, MAP_RANGE, is_floating(out.dtype()) ? real : DType::int64, out, start, step);
}

}  // namespace

void add_pointwise(const Operators& operators) {
  constexpr kr_dtype_set floats = floating_dtypes;
  constexpr kr_dtype_set numbers = floating_dtypes | integer_dtypes;
  constexpr kr_dtype_set bits = KR_REAL_DTYPES & ~floating_dtypes;

  operators.add("aten::copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)",
                copy_);
  operators.add("aten::fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)", fill_);
  operators.add(
      "aten::arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, "
      "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      arange);
  operators.add("aten::where.self(Tensor condition, Tensor self, Tensor other) -> Tensor", where);

  operators.add("aten::abs(Tensor self) -> Tensor", unary<MAP_ABS>);
  operators.add("aten::neg(Tensor self) -> Tensor", unary<MAP_NEG>);
  operators.add("aten::floor(Tensor self) -> Tensor", unary<MAP_FLOOR>);
  operators.add("aten::ceil(Tensor self) -> Tensor", unary<MAP_CEIL>);
  operators.add("aten::round(Tensor self) -> Tensor", unary<MAP_ROUND>);
  operators.add("aten::trunc(Tensor self) -> Tensor", unary<MAP_TRUNC>);
  operators.add("aten::exp(Tensor self) -> Tensor", unary<MAP_EXP>, floats);
  operators.add("aten::expm1(Tensor self) -> Tensor", unary<MAP_EXPM1>, floats);
  operators.add("aten::log(Tensor self) -> Tensor", unary<MAP_LOG>, floats);
  operators.add("aten::log1p(Tensor self) -> Tensor", unary<MAP_LOG1P>, floats);
  operators.add("aten::sqrt(Tensor self) -> Tensor", unary<MAP_SQRT>, floats);
  operators.add("aten::sin(Tensor self) -> Tensor", unary<MAP_SIN>, floats);
  operators.add("aten::cos(Tensor self) -> Tensor", unary<MAP_COS>, floats);
  operators.add("aten::tanh(Tensor self) -> Tensor", unary<MAP_TANH>, floats);
  operators.add("aten::erf(Tensor self) -> Tensor", unary<MAP_ERF>, floats);
  operators.add("aten::bitwise_not(Tensor self) -> Tensor", bitwise_not, bits);

  operators.add("aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
                with_alpha<MAP_ADD>);
  operators.add("aten::sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
                with_alpha<MAP_SUB>);
  operators.add("aten::mul.Tensor(Tensor self, Tensor other) -> Tensor", binary<MAP_MUL>);
  operators.add("aten::div.Tensor(Tensor self, Tensor other) -> Tensor", binary<MAP_DIV>, floats);
  operators.add("aten::div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor",
                divide, numbers);
  operators.add("aten::remainder.Tensor(Tensor self, Tensor other) -> Tensor",
                stepwise<MAP_REMAINDER>, numbers);
  operators.add("aten::fmod.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<MAP_FMOD>,
                numbers);
  operators.add("aten::pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor", binary<MAP_POW>,
                numbers);
  operators.add("aten::atan2(Tensor self, Tensor other) -> Tensor", binary<MAP_ATAN2>, floats);
  operators.add("aten::maximum(Tensor self, Tensor other) -> Tensor", binary<MAP_MAXIMUM>);
  operators.add("aten::minimum(Tensor self, Tensor other) -> Tensor", binary<MAP_MINIMUM>);
  operators.add("aten::bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor", binary<MAP_AND>,
                bits);
  operators.add("aten::bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor", binary<MAP_OR>,
                bits);
  operators.add("aten::bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor", binary<MAP_XOR>,
                bits);

  operators.add("aten::eq.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<MAP_EQ>);
  operators.add("aten::ne.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<MAP_NE>);
  operators.add("aten::lt.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<MAP_LT>);
  operators.add("aten::le.Tensor(Tensor self, Tensor other) -> Tensor", stepwise<MAP_LE>);
}

}  // namespace keyrail::opencl
