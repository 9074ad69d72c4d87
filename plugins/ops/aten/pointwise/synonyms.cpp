// The names that NumPy and SciPy have for pointwise operators.
#include "declarations.hpp"

namespace keyrail::aten {
namespace {

void add_arithmetic_names(Declarations& ops) {
  ops.alias("absolute(Tensor self) -> Tensor", "abs").with_inplace().with_out("out");
  ops.alias("negative(Tensor self) -> Tensor", "neg").with_inplace().with_out("out");
  ops.alias("fix(Tensor self) -> Tensor", "trunc").with_inplace().with_out("out");
  ops.alias("subtract.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor", "sub.Tensor")
      .with_inplace()
      .with_out("out");
  ops.alias("subtract.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor", "sub.Tensor")
      .with_inplace();
  ops.alias("multiply.Tensor(Tensor self, Tensor other) -> Tensor", "mul.Tensor")
      .with_inplace()
      .with_out("out");
  ops.alias("multiply.Scalar(Tensor self, Scalar other) -> Tensor", "mul.Tensor").with_inplace();
  ops.alias("divide.Tensor(Tensor self, Tensor other) -> Tensor", "div.Tensor")
      .with_inplace()
      .with_out("out");
  ops.alias("divide.Scalar(Tensor self, Scalar other) -> Tensor", "div.Tensor").with_inplace();
  ops.alias("divide.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor",
            "div.Tensor_mode")
      .with_inplace()
      .with_out("out_mode");
  ops.alias("divide.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor",
            "div.Tensor_mode")
      .with_inplace();
  ops.alias("true_divide.Tensor(Tensor self, Tensor other) -> Tensor", "div.Tensor")
      .with_inplace()
      .with_out("out");
  ops.alias("true_divide.Scalar(Tensor self, Scalar other) -> Tensor", "div.Tensor").with_inplace();
  ops.alias("arcsin(Tensor self) -> Tensor", "asin").with_inplace().with_out("out");
  ops.alias("arccos(Tensor self) -> Tensor", "acos").with_inplace().with_out("out");
  ops.alias("arctan(Tensor self) -> Tensor", "atan").with_inplace().with_out("out");
  ops.alias("arcsinh(Tensor self) -> Tensor", "asinh").with_inplace().with_out("out");
  ops.alias("arccosh(Tensor self) -> Tensor", "acosh").with_inplace().with_out("out");
  ops.alias("arctanh(Tensor self) -> Tensor", "atanh").with_inplace().with_out("out");
  ops.alias("arctan2(Tensor self, Tensor other) -> Tensor", "atan2").with_inplace().with_out("out");
}

void add_comparison_names(Declarations& ops) {
  ops.alias("not_equal.Tensor(Tensor self, Tensor other) -> Tensor", "ne.Tensor")
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("not_equal.Scalar(Tensor self, Scalar other) -> Tensor", "ne.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.alias("less.Tensor(Tensor self, Tensor other) -> Tensor", "lt.Tensor")
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("less.Scalar(Tensor self, Scalar other) -> Tensor", "lt.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.alias("less_equal.Tensor(Tensor self, Tensor other) -> Tensor", "le.Tensor")
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("less_equal.Scalar(Tensor self, Scalar other) -> Tensor", "le.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.alias("greater.Tensor(Tensor self, Tensor other) -> Tensor", "gt.Tensor")
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("greater.Scalar(Tensor self, Scalar other) -> Tensor", "gt.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
  ops.alias("greater_equal.Tensor(Tensor self, Tensor other) -> Tensor", "ge.Tensor")
      .with_inplace()
      .with_out("Tensor_out");
  ops.alias("greater_equal.Scalar(Tensor self, Scalar other) -> Tensor", "ge.Tensor")
      .with_inplace()
      .with_out("Scalar_out");
}

void add_special_names(Declarations& ops) {
  ops.alias("special_digamma(Tensor self) -> Tensor", "digamma").with_out("out");
  ops.alias("special_psi(Tensor self) -> Tensor", "digamma").with_out("out");
  ops.alias("special_gammaln(Tensor self) -> Tensor", "lgamma").with_out("out");
  ops.alias("special_erf(Tensor self) -> Tensor", "erf").with_out("out");
  ops.alias("special_erfc(Tensor self) -> Tensor", "erfc").with_out("out");
  ops.alias("special_erfinv(Tensor self) -> Tensor", "erfinv").with_out("out");
  ops.alias("special_exp2(Tensor self) -> Tensor", "exp2").with_out("out");
  ops.alias("special_expit(Tensor self) -> Tensor", "sigmoid").with_out("out");
  ops.alias("special_expm1(Tensor self) -> Tensor", "expm1").with_out("out");
  ops.alias("special_log1p(Tensor self) -> Tensor", "log1p").with_out("out");
  ops.alias("special_sinc(Tensor self) -> Tensor", "sinc").with_out("out");
  ops.alias("special_i0(Tensor self) -> Tensor", "i0").with_out("out");
  ops.alias("special_modified_bessel_i0(Tensor self) -> Tensor", "i0").with_out("out");
  ops.alias("special_modified_bessel_i1(Tensor self) -> Tensor", "special_i1").with_out("out");
  ops.alias("special_gammainc(Tensor self, Tensor other) -> Tensor", "igamma").with_out("out");
  ops.alias("special_gammaincc(Tensor self, Tensor other) -> Tensor", "igammac").with_out("out");
  ops.alias("special_polygamma(int n, Tensor self) -> Tensor", "polygamma").with_out("out");
  ops.alias("special_multigammaln(Tensor self, int p) -> Tensor", "mvlgamma").with_out("out");
  ops.alias("special_logit(Tensor self, float? eps=None) -> Tensor", "logit").with_out("out");
  ops.alias("special_round(Tensor self, *, int decimals=0) -> Tensor", "round.decimals")
      .with_out("out");
  ops.alias("special_xlogy(Tensor self, Tensor other) -> Tensor", "xlogy.Tensor").with_out("out");
  ops.alias("special_xlogy.self_scalar(Scalar self, Tensor other) -> Tensor", "xlogy.Tensor")
      .with_out("self_scalar_out");
  ops.alias("special_xlogy.other_scalar(Tensor self, Scalar other) -> Tensor", "xlogy.Tensor")
      .with_out("other_scalar_out");
}

}  // namespace

void declare_synonyms(Declarations& ops) {
  add_arithmetic_names(ops);
  add_comparison_names(ops);
  add_special_names(ops);
}

}  // namespace keyrail::aten
