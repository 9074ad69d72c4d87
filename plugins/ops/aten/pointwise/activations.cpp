#include "declarations.hpp"

#include <numbers>

namespace keyrail::aten {
namespace {

Tensor relu(const Tensor& x) { return maximum(x, 0); }
Tensor relu6(const Tensor& x) { return keyrail::hardtanh(x, 0, 6); }

Tensor leaky_relu(const Tensor& x, Scalar slope) { return where(x > 0, x, x * slope); }

Tensor with_slopes(const Tensor& x, const Tensor& slopes) { return where(x > 0, x, x * slopes); }

Tensor prelu(const Tensor& x, const Tensor& weight) {
  const int64_t channels = x.dim() > 1 ? x.size(1) : 1;
  if (weight.dim() > 1 || (weight.numel() != 1 && weight.numel() != channels) ||
      weight.dtype() != x.dtype()) {
    fail(ErrorKind::value, "expected one weight of ", x.dtype(), ", or one for each of the ",
         channels, " channels of ", x, ", got ", weight);
  }
  check_dtype(x.dtype(), floating_dtypes);
  Dims sizes = Dims::filled(x.dim(), 1);
  if (x.dim() > 1) {
    sizes[1] = weight.numel();
  }
  return with_slopes(x, reshape(weight, sizes));
}

Tensor threshold(const Tensor& x, Scalar limit, Scalar value) {
  return where(x <= cast_number(limit, x.dtype()), cast_number(value, x.dtype()), x);
}

void check_limits(const Call& call, DType dtype) {
  const auto low = call.arg<Scalar>(1);
  const auto high = call.arg<Scalar>(2);
  if (dtype == DType::uint8 && (low.to<int64_t>() < 0 || high.to<int64_t>() < 0)) {
    fail(ErrorKind::value, "the limits of uint8 cannot be negative, got ", low, " and ", high);
  }
}

Tensor hardtanh(const Tensor& x, Scalar low, Scalar high) {
  return is_floating(x.dtype()) ? clamp(x, low, high)
                                : clamp(x, low.to<int64_t>(), high.to<int64_t>());
}

Tensor hardsigmoid(const Tensor& x) { return clamp(x + 3, 0, 6) / 6; }
Tensor hardswish(const Tensor& x) { return x * clamp(x + 3, 0, 6) / 6; }

Tensor hardshrink(const Tensor& x, Scalar lambda) { return where(abs(x) <= lambda, 0, x); }

Tensor softshrink(const Tensor& x, Scalar given) {
  const auto lambda = given.to<double>();
  if (lambda < 0) {
    fail(ErrorKind::value, "lambd cannot be negative, got ", given);
  }
  return x - clamp(x, -lambda, lambda);
}

Tensor sigmoid(const Tensor& x) { return 1 / (1 + exp(-x)); }
Tensor log_sigmoid(const Tensor& x) { return minimum(x, 0) - log1p(exp(-abs(x))); }

// The second result is scratch space for the gradient.
std::tuple<Tensor, Tensor> log_sigmoid_and_buffer(const Tensor& x) {
  return {keyrail::log_sigmoid(x), exp(-abs(x))};
}

Tensor silu(const Tensor& x) { return x / (1 + exp(-x)); }
Tensor mish(const Tensor& x) { return x * tanh(log1p(exp(x))); }

void check_approximation(const Call& call, DType /*dtype*/) {
  const auto name = call.arg<std::string_view>(1);
  if (name != "none" && name != "tanh") {
    fail(ErrorKind::value, R"(expected approximate to be "none" or "tanh", got ")", printable(name),
         '"');
  }
}

Tensor gelu(const Tensor& x, std::string_view approximate) {
  using std::numbers::inv_sqrtpi;
  using std::numbers::sqrt2;
  if (approximate == "tanh") {
    return x * 0.5 * (1 + tanh((x + 0.044715 * x * x * x) * (sqrt2 * inv_sqrtpi)));
  }
  return x * 0.5 * (1 + erf(x / sqrt2));
}

Tensor softplus(const Tensor& x, Scalar beta, Scalar limit) {
  const Tensor scaled = x * beta;
  return where(scaled > limit, x, log1p(exp(scaled)) / beta);
}

Tensor elu(const Tensor& x, Scalar alpha, Scalar scale, Scalar input_scale) {
  return where(x > 0, x, expm1(x * input_scale) * alpha) * scale;
}

Tensor selu(const Tensor& x) { return keyrail::elu(x, 1.6732632423543772, 1.0507009873554805); }

Tensor celu(const Tensor& x, Scalar alpha) {
  if (alpha.to<double>() == 0) {
    fail(ErrorKind::value, "alpha cannot be 0");
  }
  return keyrail::elu(x, alpha, 1, 1 / alpha.to<double>());
}

Tensor glu(const Tensor& x, int64_t dim) {
  if (x.size(dim) % 2 != 0) {
    fail(ErrorKind::value, "dimension ", dim, " of ", x, " must be even to be halved");
  }
  check_dtype(x.dtype(), floating_dtypes);
  const Tensor wide = x.to(widened(x.dtype()));
  const int64_t half = x.size(dim) / 2;
  return (narrow(wide, dim, 0, half) * keyrail::sigmoid(narrow(wide, dim, half, half)))
      .to(x.dtype());
}

}  // namespace

void declare_activations(Declarations& ops) {
  ops.composite("relu(Tensor self) -> Tensor", relu)
      .pointwise(on_numbers)
      .with_inplace()
      .with_out("out");
  ops.composite("relu6(Tensor self) -> Tensor", relu6).with_inplace();
  ops.composite("leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor", leaky_relu)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("prelu(Tensor self, Tensor weight) -> Tensor", prelu);
  ops.composite("_prelu_kernel(Tensor self, Tensor weight) -> Tensor", with_slopes)
      .pointwise(on_floats);
  ops.composite("threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor", threshold)
      .pointwise(on_numbers)
      .with_inplace()
      .with_out("out");
  ops.composite("hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor", hardtanh)
      .pointwise({.dtypes = numeric_dtypes, .check = check_limits})
      .with_inplace()
      .with_out("out");
  ops.composite("hardsigmoid(Tensor self) -> Tensor", hardsigmoid)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("hardswish(Tensor self) -> Tensor", hardswish)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("hardshrink(Tensor self, Scalar lambd=0.5) -> Tensor", hardshrink)
      .pointwise(on_floats)
      .with_out("out");
  ops.composite("softshrink(Tensor self, Scalar lambd=0.5) -> Tensor", softshrink)
      .pointwise(on_floats)
      .with_out("out");

  ops.composite("sigmoid(Tensor self) -> Tensor", sigmoid)
      .pointwise(as_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("log_sigmoid(Tensor self) -> Tensor", log_sigmoid)
      .pointwise(on_floats)
      .with_out("out");
  ops.composite("log_sigmoid_forward(Tensor self) -> (Tensor output, Tensor buffer)",
                log_sigmoid_and_buffer);
  ops.composite("silu(Tensor self) -> Tensor", silu)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("mish(Tensor self) -> Tensor", mish)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("gelu(Tensor self, *, str approximate=\"none\") -> Tensor", gelu)
      .pointwise({.dtypes = floating_dtypes, .check = check_approximation})
      .with_inplace()
      .with_out("out");
  ops.composite("softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor", softplus)
      .pointwise(on_floats)
      .with_out("out");
  ops.composite("elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor",
                elu)
      .pointwise(on_floats)
      .with_inplace()
      .with_out("out");
  ops.composite("selu(Tensor self) -> Tensor", selu).with_inplace();
  ops.composite("celu(Tensor self, Scalar alpha=1.) -> Tensor", celu).with_inplace();
  ops.composite("glu(Tensor self, int dim=-1) -> Tensor", glu).with_out("out");
}

}  // namespace keyrail::aten
