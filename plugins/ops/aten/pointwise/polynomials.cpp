// The classical orthogonal polynomials of degree `n` at `x`. A negative degree gives 0.
#include "declarations.hpp"

namespace keyrail::aten {
namespace {

void add_chebyshev(Declarations& ops) {
  ops.native("special_chebyshev_polynomial_t(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_chebyshev_polynomial_t.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_chebyshev_polynomial_t")
      .with_out("x_scalar_out");
  ops.alias("special_chebyshev_polynomial_t.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_chebyshev_polynomial_t")
      .with_out("n_scalar_out");
  ops.native("special_chebyshev_polynomial_u(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_chebyshev_polynomial_u.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_chebyshev_polynomial_u")
      .with_out("x_scalar_out");
  ops.alias("special_chebyshev_polynomial_u.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_chebyshev_polynomial_u")
      .with_out("n_scalar_out");
  ops.native("special_chebyshev_polynomial_v(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_chebyshev_polynomial_v.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_chebyshev_polynomial_v")
      .with_out("x_scalar_out");
  ops.alias("special_chebyshev_polynomial_v.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_chebyshev_polynomial_v")
      .with_out("n_scalar_out");
  ops.native("special_chebyshev_polynomial_w(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_chebyshev_polynomial_w.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_chebyshev_polynomial_w")
      .with_out("x_scalar_out");
  ops.alias("special_chebyshev_polynomial_w.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_chebyshev_polynomial_w")
      .with_out("n_scalar_out");
}

void add_shifted_chebyshev(Declarations& ops) {
  ops.native("special_shifted_chebyshev_polynomial_t(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_shifted_chebyshev_polynomial_t.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_shifted_chebyshev_polynomial_t")
      .with_out("x_scalar_out");
  ops.alias("special_shifted_chebyshev_polynomial_t.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_shifted_chebyshev_polynomial_t")
      .with_out("n_scalar_out");
  ops.native("special_shifted_chebyshev_polynomial_u(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_shifted_chebyshev_polynomial_u.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_shifted_chebyshev_polynomial_u")
      .with_out("x_scalar_out");
  ops.alias("special_shifted_chebyshev_polynomial_u.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_shifted_chebyshev_polynomial_u")
      .with_out("n_scalar_out");
  ops.native("special_shifted_chebyshev_polynomial_v(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_shifted_chebyshev_polynomial_v.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_shifted_chebyshev_polynomial_v")
      .with_out("x_scalar_out");
  ops.alias("special_shifted_chebyshev_polynomial_v.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_shifted_chebyshev_polynomial_v")
      .with_out("n_scalar_out");
  ops.native("special_shifted_chebyshev_polynomial_w(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_shifted_chebyshev_polynomial_w.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_shifted_chebyshev_polynomial_w")
      .with_out("x_scalar_out");
  ops.alias("special_shifted_chebyshev_polynomial_w.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_shifted_chebyshev_polynomial_w")
      .with_out("n_scalar_out");
}

}  // namespace

void declare_polynomials(Declarations& ops) {
  add_chebyshev(ops);
  add_shifted_chebyshev(ops);
  ops.native("special_hermite_polynomial_h(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_hermite_polynomial_h.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_hermite_polynomial_h")
      .with_out("x_scalar_out");
  ops.alias("special_hermite_polynomial_h.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_hermite_polynomial_h")
      .with_out("n_scalar_out");
  ops.native("special_hermite_polynomial_he(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_hermite_polynomial_he.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_hermite_polynomial_he")
      .with_out("x_scalar_out");
  ops.alias("special_hermite_polynomial_he.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_hermite_polynomial_he")
      .with_out("n_scalar_out");
  ops.native("special_laguerre_polynomial_l(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_laguerre_polynomial_l.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_laguerre_polynomial_l")
      .with_out("x_scalar_out");
  ops.alias("special_laguerre_polynomial_l.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_laguerre_polynomial_l")
      .with_out("n_scalar_out");
  ops.native("special_legendre_polynomial_p(Tensor x, Tensor n) -> Tensor")
      .pointwise(as_floats)
      .with_out("out");
  ops.alias("special_legendre_polynomial_p.x_scalar(Scalar x, Tensor n) -> Tensor",
            "special_legendre_polynomial_p")
      .with_out("x_scalar_out");
  ops.alias("special_legendre_polynomial_p.n_scalar(Tensor x, Scalar n) -> Tensor",
            "special_legendre_polynomial_p")
      .with_out("n_scalar_out");
}

}  // namespace keyrail::aten
