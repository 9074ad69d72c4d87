// Comparing elements, and choosing between them.
#include "copy.hpp"
#include "engines/elements.hpp"
#include "engines/formula.hpp"
#include "families.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

template <class Function>
Formula comparison(RowFunction routine, Function function) {
  return Formula().vector(routine).plain<plain_dtypes>(function).rounding_numbers();
}

const Formula& less() {
  static const Formula formula = comparison(routines().less, [](auto a, auto b) { return a < b; });
  return formula;
}

const Formula& less_equal() {
  static const Formula formula =
      comparison(routines().less_equal, [](auto a, auto b) { return a <= b; });
  return formula;
}

template <const Formula& (*formula)()>
void swapped(Call& call, const Tensor& out, const kr_value& a, const kr_value& b) {
  formula().apply(call, out, {b, a});
}

template <class T>
void where_row(const Row& shared) {
  const Row row = shared;
  for (int64_t i = 0; i < row.count; ++i) {
    const size_t chosen = static_cast<const uint8_t*>(row.inputs[0])[i * row.steps[0]] != 0 ? 1 : 2;
    static_cast<T*>(row.out)[i] = static_cast<const T*>(row.inputs[chosen])[i * row.steps[chosen]];
  }
}

Formula choice() {
  Formula formula;
  for (const DType dtype : each_real_dtype) {
    if (contains(plain_dtypes, dtype)) {
      visit_element_size(size_of(dtype), [&]<class T>(T /*zero*/) {
        formula.set(dtype, where_row<T>, Cost::plain_loop);
      });
    }
  }
  return formula.vector(routines().where);
}

void where(Call& call, const Tensor& out, Operand condition, const kr_value& a, const kr_value& b) {
  static const Formula formula = choice();
  if (condition.is_tensor()) {
    return formula.apply(call, out, out.dtype(), {condition.raw(), a, b});
  }
  const kr_value& chosen = condition.number().to<bool>() ? a : b;
  if (chosen.kind == KR_KIND_TENSOR) {
    copy_into(call, out, unbox<Tensor>(chosen));
  } else {
    fill(call, out, Scalar(chosen));
  }
}

}  // namespace

void add_comparison_kernels(const Kernels& kernels) {
  const Routines& simd = routines();
  add_formula(kernels, "aten::eq.Tensor(Tensor self, Tensor other) -> Tensor",
              comparison(simd.equal, [](auto a, auto b) { return a == b; }));
  add_formula(kernels, "aten::ne.Tensor(Tensor self, Tensor other) -> Tensor",
              comparison(simd.not_equal, [](auto a, auto b) { return a != b; }));
  add_formula(kernels, "aten::lt.Tensor(Tensor self, Tensor other) -> Tensor", less());
  add_formula(kernels, "aten::le.Tensor(Tensor self, Tensor other) -> Tensor", less_equal());
  kernels.add("aten::gt.Tensor(Tensor self, Tensor other) -> Tensor", swapped<less>, real_time());
  kernels.add("aten::ge.Tensor(Tensor self, Tensor other) -> Tensor", swapped<less_equal>,
              real_time());

  add_formula(kernels, "aten::maximum(Tensor self, Tensor other) -> Tensor",
              Formula().vector(simd.maximum).plain<plain_dtypes>(greater_of));
  add_formula(kernels, "aten::minimum(Tensor self, Tensor other) -> Tensor",
              Formula().vector(simd.minimum).plain<plain_dtypes>(lesser_of));
  kernels.add("aten::where.self(Tensor condition, Tensor self, Tensor other) -> Tensor", where,
              real_time());
}

}  // namespace keyrail::cpu
