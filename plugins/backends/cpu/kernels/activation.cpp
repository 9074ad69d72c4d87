// Activations in one pass, for the dtypes that are computed in float32. The others decompose.
#include "engines/formula.hpp"
#include "families.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

void gelu(Call& call, const Tensor& out, const kr_value& x, std::string_view approximate) {
  static const Formula exact = Formula().vector(routines().gelu, Cost::transcendental);
  static const Formula by_tanh = Formula().vector(routines().gelu_tanh, Cost::transcendental);
  (approximate == "tanh" ? by_tanh : exact).apply(call, out, out.dtype(), {x});
}

void clamp(Call& call, const Tensor& out, const kr_value& x, std::optional<Scalar> low,
           std::optional<Scalar> high) {
  static const Formula formula = Formula().vector(routines().clamp);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  formula.apply(call, out, out.dtype(),
                {x, box(low.value_or(-infinity)), box(high.value_or(infinity))});
}

}  // namespace

void add_activation_kernels(const Kernels& kernels) {
  const Routines& simd = routines();
  const auto add = [&](const char* schema, RowFunction routine, Cost cost = Cost::arithmetic) {
    add_formula(kernels, schema, Formula().vector(routine, cost));
  };

  add("aten::relu(Tensor self) -> Tensor", simd.relu);
  add("aten::leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor", simd.leaky_relu);
  add("aten::hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor", simd.clamp);
  add("aten::hardsigmoid(Tensor self) -> Tensor", simd.hardsigmoid);
  add("aten::hardswish(Tensor self) -> Tensor", simd.hardswish);
  add("aten::sigmoid(Tensor self) -> Tensor", simd.sigmoid, Cost::transcendental);
  add("aten::silu(Tensor self) -> Tensor", simd.silu, Cost::transcendental);
  kernels.add("aten::gelu(Tensor self, *, str approximate='none') -> Tensor", gelu,
              real_time(single_dtypes));
  kernels.add("aten::clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor", clamp,
              real_time(single_dtypes));
}

}  // namespace keyrail::cpu
