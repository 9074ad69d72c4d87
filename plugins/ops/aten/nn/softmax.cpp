#include "declarations.hpp"
#include "rules/promotion.hpp"
#include "rules/requirements.hpp"

#include <cmath>

namespace keyrail::aten {
namespace {

void softmax_shape(Shapes& out, const Tensor& self, int64_t dim, bool half_to_float) {
  require_floating("self", self);
  wrap_dim(dim, self.dim());
  if (half_to_float && !is_half(self.dtype())) {
    fail(ErrorKind::type, "half_to_float needs a 16-bit tensor, got ", self);
  }
  if (half_to_float || self.dim() == 0) {
    out.decline();
    return;
  }
  out.add(self.sizes(), self.dtype());
}

Tensor adapt(Call& call, const Tensor& self, int64_t dim, bool half_to_float) {
  const Tensor x = half_to_float ? widened(self) : self;
  return reshape(call.op().call(x.dim() == 0 ? unsqueeze(x, 0) : x, dim, false), self.sizes());
}

// With its largest value at 0, so that exp cannot overflow.
Tensor shifted(const Tensor& self, int64_t dim) {
  const Tensor x = widened(self.contiguous());
  return x.numel() == 0 ? x : x - amax(x, {dim}, true);
}

Tensor softmax_formula(const Tensor& self, int64_t dim, bool /*half_to_float*/) {
  const Tensor powers = exp(shifted(self, dim));
  return (powers / sum(powers, {dim}, true)).to(self.dtype());
}

Tensor log_softmax_formula(const Tensor& self, int64_t dim, bool /*half_to_float*/) {
  const Tensor x = shifted(self, dim);
  return (x - log(sum(exp(x), {dim}, true))).to(self.dtype());
}

Tensor softmax_in(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  return _softmax(self.to(dtype.value_or(self.dtype())), dim, false);
}

Tensor log_softmax_in(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  return _log_softmax(self.to(dtype.value_or(self.dtype())), dim, false);
}

// Gives zeros, not NaN, for a row that is masked throughout.
Tensor safe_softmax(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  const Tensor result = softmax_in(self, dim, dtype);
  return self.numel() == 0 ? result : where(amax(self, {dim}, true) == -INFINITY, 0, result);
}

}  // namespace

void declare_softmax(Declarations& ops) {
  ops.composite("_softmax(Tensor self, int dim, bool half_to_float) -> Tensor", softmax_formula)
      .shape(softmax_shape)
      .adapter(adapt)
      .with_out("out");
  ops.composite("_log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
                log_softmax_formula)
      .shape(softmax_shape)
      .adapter(adapt)
      .with_out("out");
  ops.composite("softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor", softmax_in)
      .with_out("int_out");
  ops.composite("log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
                log_softmax_in)
      .with_out("int_out");
  ops.composite("_safe_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
                safe_softmax);
  ops.alias("special_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
            "softmax.int");
  ops.alias("special_log_softmax(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor",
            "log_softmax.int");
}

}  // namespace keyrail::aten
