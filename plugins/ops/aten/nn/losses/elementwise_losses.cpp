// Losses that compare each element with its target.
#include "declarations.hpp"
#include "nn/element_checks.hpp"
#include "nn/losses/loss.hpp"
#include "rules/requirements.hpp"

#include <numbers>

namespace keyrail::aten {
namespace {

Tensor errors_of(const Tensor& self, const Tensor& target) {
  const DType dtype = widened(loss_dtype(self, target));
  return self.to(dtype) - target.to(dtype);
}

Tensor absolute_error(const Tensor& self, const Tensor& target, int64_t reduction) {
  const Tensor errors = abs(self - target);
  const bool sums_integers =
      reduction_of(reduction) == Reduction::sum && is_integer(errors.dtype());
  return reduced(errors, reduction, sums_integers ? DType::int64 : errors.dtype());
}

Tensor squared_error(const Tensor& self, const Tensor& target, int64_t reduction) {
  const Tensor errors = errors_of(self, target);
  return reduced(errors * errors, reduction, loss_dtype(self, target));
}

Tensor smooth_error(const Tensor& self, const Tensor& target, int64_t reduction, double beta) {
  if (!(beta >= 0)) {
    fail(ErrorKind::value, "beta cannot be negative, got ", beta);
  }
  const Tensor errors = abs(errors_of(self, target));
  return reduced(where(errors < beta, errors * errors / (2 * beta), errors - beta / 2), reduction,
                 loss_dtype(self, target));
}

Tensor huber_error(const Tensor& self, const Tensor& target, int64_t reduction, double delta) {
  if (!(delta > 0)) {
    fail(ErrorKind::value, "delta must be positive, got ", delta);
  }
  const Tensor errors = abs(errors_of(self, target));
  return reduced(where(errors < delta, errors * errors / 2, (errors - delta / 2) * delta),
                 reduction, loss_dtype(self, target));
}

Tensor weighted(const Tensor& losses, const Tensor& weight) {
  require_broadcast_to("weight", weight, losses.sizes());
  return weight ? losses * weight : losses;
}

Tensor binary_entropy(const Tensor& self, const Tensor& target, const Tensor& weight,
                      int64_t reduction) {
  require_floating("self", self);
  require_same_dtype("target", target, "self", self);
  require_sizes("target", target, self.sizes());
  const Tensor p = widened(self);
  const Tensor y = widened(target);
  require_each((p >= 0) & (p <= 1), p, "each element of self must be from 0 to 1");
  require_each((y >= 0) & (y <= 1), y, "each element of target must be from 0 to 1");
  // A certainty that is wrong costs this much, and not infinity.
  constexpr int lowest_log = -100;
  const Tensor losses = (y - 1) * maximum(log1p(-p), lowest_log) - y * maximum(log(p), lowest_log);
  return reduced(weighted(losses, weight), reduction, self.dtype());
}

Tensor binary_entropy_of_logits(const Tensor& self, const Tensor& target, const Tensor& weight,
                                const Tensor& pos_weight, int64_t reduction) {
  require_floating("target", target);
  require_broadcast_to("self", self, target.sizes());
  require_broadcast_to("pos_weight", pos_weight, target.sizes());
  const Tensor x = widened(self);
  const Tensor y = widened(target);
  const Tensor log_p = log_sigmoid(x);
  const Tensor stressed = pos_weight ? log_p * ((widened(pos_weight) - 1) * y + 1) : log_p;
  return reduced(weighted((1 - y) * x - stressed, weight), reduction, target.dtype());
}

Tensor logistic(const Tensor& self, const Tensor& target, int64_t reduction) {
  require_broadcast_to("target", target, self.sizes());
  return reduced(-log_sigmoid(widened(self) * target), reduction, self.dtype());
}

Tensor divergence(const Tensor& self, const Tensor& target, int64_t reduction, bool log_target) {
  require_floating("self", self);
  require_floating("target", target);
  const Tensor x = widened(self);
  const Tensor y = widened(target);
  return reduced(log_target ? exp(y) * (y - x) : xlogy(y, y) - y * x, reduction,
                 loss_dtype(self, target));
}

Tensor poisson(const Tensor& input, const Tensor& target, bool log_input, bool full, double eps,
               int64_t reduction) {
  const Tensor x = widened(input);
  const Tensor y = widened(target);
  Tensor losses = log_input ? exp(x) - y * x : x - y * log(x + eps);
  if (full) {
    const Tensor stirling = y * log(y) - y + log(y * (2 * std::numbers::pi)) / 2;
    losses = losses + where(y <= 1, 0, stirling);
  }
  return reduced(losses, reduction, loss_dtype(input, target));
}

}  // namespace

void declare_elementwise_losses(Declarations& ops) {
  ops.composite("l1_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", absolute_error);
  ops.composite("mse_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", squared_error)
      .with_out("out");
  ops.composite(
         "smooth_l1_loss(Tensor self, Tensor target, int reduction=1, float beta=1.) -> Tensor",
         smooth_error)
      .with_out("out");
  ops.composite("huber_loss(Tensor self, Tensor target, int reduction=1, float delta=1.) -> Tensor",
                huber_error)
      .with_out("out");
  ops.composite(
         "binary_cross_entropy(Tensor self, Tensor target, Tensor? weight=None, int reduction=1) "
         "-> Tensor",
         binary_entropy)
      .with_out("out");
  ops.composite(
      "binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None, Tensor? "
      "pos_weight=None, int reduction=1) -> Tensor",
      binary_entropy_of_logits);
  ops.composite("soft_margin_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", logistic)
      .with_out("out");
  ops.composite(
      "kl_div(Tensor self, Tensor target, int reduction=1, *, bool log_target=False) -> Tensor",
      divergence);
  ops.composite(
      "poisson_nll_loss(Tensor input, Tensor target, bool log_input, bool full, float eps, int "
      "reduction) -> Tensor",
      poisson);
}

}  // namespace keyrail::aten
