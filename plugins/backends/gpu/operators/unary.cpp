// Pointwise operators of one tensor, activations included.
#include "engines/copy.hpp"
#include "engines/map.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

void apply(Queue& queue, const Tensor& out, const Tensor& x, Function function, Scalar first = 0,
           Scalar second = 0) {
  Map(out)
      .operand(x, x.dtype())
      .function(function, constant_of(first, x.dtype()), constant_of(second, x.dtype()))
      .run(queue, unary_kernels(array_of(x).dtype));
}

void apply_costly(Queue& queue, const Tensor& out, const Tensor& x, Function function,
                  Scalar second = 0) {
  Map(out)
      .operand(x, x.dtype())
      .operand(second, x.dtype())
      .function(function)
      .run(queue, costly_kernels(array_of(x).dtype));
}

template <Function function>
void plain(Queue& queue, const Tensor& out, const Tensor& x) {
  apply(queue, out, x, function);
}

template <Function function>
void costly(Queue& queue, const Tensor& out, const Tensor& x) {
  apply_costly(queue, out, x, function);
}

template <Function function>
void rounding(Queue& queue, const Tensor& out, const Tensor& x) {
  if (is_floating(x.dtype())) {
    apply(queue, out, x, function);
  } else {
    copy_into(queue, out, x);
  }
}

// These are the exponents that PyTorch treats apart: pow(-inf, 0.5) is NaN there too.
void pow_scalar(Queue& queue, const Tensor& out, const Tensor& base, Scalar exponent) {
  constexpr std::array<std::pair<double, Function>, 5> shortcuts = {{{2, Function::square},
                                                                     {3, Function::cube},
                                                                     {0.5, Function::sqrt},
                                                                     {-0.5, Function::rsqrt},
                                                                     {-1, Function::reciprocal}}};
  for (const auto& [special, function] : shortcuts) {
    if (exponent.to<double>() == special) {
      return apply(queue, out, base, function);
    }
  }
  apply_costly(queue, out, base, Function::pow, exponent);
}

void gelu(Queue& queue, const Tensor& out, const Tensor& x, std::string_view approximate) {
  apply(queue, out, x, approximate == "tanh" ? Function::gelu_tanh : Function::gelu);
}

void leaky_relu(Queue& queue, const Tensor& out, const Tensor& x, Scalar slope) {
  apply(queue, out, x, Function::leaky_relu, slope);
}

void clamp(Queue& queue, const Tensor& out, const Tensor& x, std::optional<Scalar> low,
           std::optional<Scalar> high) {
  apply(queue, out, x, Function::clamp, low.value_or(-infinity), high.value_or(infinity));
}

void relu(Queue& queue, const Tensor& out, const Tensor& x) {
  apply(queue, out, x, Function::clamp, 0, infinity);
}

}  // namespace

void add_unary_kernels(const Kernels& kernels) {
  kernels.add("aten::abs(Tensor self) -> Tensor", plain<Function::abs>);
  kernels.add("aten::neg(Tensor self) -> Tensor", plain<Function::neg>);
  kernels.add("aten::bitwise_not(Tensor self) -> Tensor", plain<Function::bitwise_not>,
              {.dtypes = KR_REAL_DTYPES & ~floating_dtypes});
  kernels.add("aten::floor(Tensor self) -> Tensor", rounding<Function::floor>);
  kernels.add("aten::ceil(Tensor self) -> Tensor", rounding<Function::ceil>);
  kernels.add("aten::round(Tensor self) -> Tensor", rounding<Function::round>);
  kernels.add("aten::trunc(Tensor self) -> Tensor", rounding<Function::trunc>);

  const auto add = [&](const char* schema, auto function) {
    kernels.add(schema, function, {.dtypes = floating_dtypes});
  };
  add("aten::exp(Tensor self) -> Tensor", plain<Function::exp>);
  add("aten::expm1(Tensor self) -> Tensor", plain<Function::expm1>);
  add("aten::log(Tensor self) -> Tensor", plain<Function::log>);
  add("aten::log1p(Tensor self) -> Tensor", plain<Function::log1p>);
  add("aten::sqrt(Tensor self) -> Tensor", plain<Function::sqrt>);
  add("aten::rsqrt(Tensor self) -> Tensor", plain<Function::rsqrt>);
  add("aten::reciprocal(Tensor self) -> Tensor", plain<Function::reciprocal>);
  add("aten::tanh(Tensor self) -> Tensor", plain<Function::tanh>);
  add("aten::erf(Tensor self) -> Tensor", plain<Function::erf>);
  add("aten::sin(Tensor self) -> Tensor", costly<Function::sin>);
  add("aten::cos(Tensor self) -> Tensor", costly<Function::cos>);
  add("aten::pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor", pow_scalar);

  add("aten::relu(Tensor self) -> Tensor", relu);
  add("aten::sigmoid(Tensor self) -> Tensor", plain<Function::sigmoid>);
  add("aten::silu(Tensor self) -> Tensor", plain<Function::silu>);
  add("aten::hardsigmoid(Tensor self) -> Tensor", plain<Function::hardsigmoid>);
  add("aten::hardswish(Tensor self) -> Tensor", plain<Function::hardswish>);
  add("aten::gelu(Tensor self, *, str approximate='none') -> Tensor", gelu);
  add("aten::leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor", leaky_relu);
  add("aten::hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor", clamp);
  add("aten::clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor", clamp);
}

}  // namespace keyrail::gpu
