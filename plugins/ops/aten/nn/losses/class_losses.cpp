// Losses over a score for each class. The classes are in dimension 1, or in the only one.
#include "declarations.hpp"
#include "nn/element_checks.hpp"
#include "nn/losses/loss.hpp"
#include "nn/normalizing.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

void require_classes(const Tensor& target) {
  if (target.dtype() != DType::int64 && target.dtype() != DType::uint8) {
    fail(ErrorKind::type, "target must hold class numbers as int64 or uint8, got ", target);
  }
}

// [samples, classes, ...]
Tensor scores_of(const Tensor& self, const Tensor& weight) {
  require_floating("self", self);
  Tensor scores = self.dim() < 2 ? reshape(widened(self), {1, self.numel()}) : widened(self);
  require_same_dtype("weight", weight, "self", self);
  require_sizes("weight", weight, {scores.size(1)});
  return scores;
}

// [samples, ...]
Tensor classes_of(const Tensor& target, const Tensor& self, const Tensor& scores) {
  require_classes(target);
  Dims sizes = scores.sizes();
  sizes.erase(1);
  if (self.dim() >= 2 || target.dim() > 0) {
    require_sizes("target", target, sizes);
  }
  return reshape(target.to(DType::int64), sizes);
}

Tensor picked(const Tensor& scores, const Tensor& classes) {
  return squeeze(gather(scores, 1, unsqueeze(classes, 1)), 1);
}

Tensor by_class(const Tensor& scores, const Tensor& weight) {
  return weight ? scores * along_channels(weight, scores) : scores;
}

// ---- Likelihood ----

// The loss, and the sum of the weights that a mean divides by. With smoothing, that share of each
// target is spread over all classes.
std::tuple<Tensor, Tensor> likelihood(const Tensor& self, const Tensor& log_p, const Tensor& target,
                                      const Tensor& weight, int64_t reduction, int64_t ignore_index,
                                      double smoothing) {
  require_rank("self", self, 1, KR_MAX_DIMS);
  const Tensor given = classes_of(target, self, log_p);
  const Tensor counts = given != ignore_index;
  const Tensor classes = where(counts, given, 0);
  Tensor losses = -picked(log_p, classes);
  const Tensor weights = weight ? widened(index(weight, {classes})) : ones_like(losses);
  losses = losses * weights;
  if (smoothing > 0) {
    losses = losses * (1 - smoothing) - mean(by_class(log_p, weight), {1}) * smoothing;
  }
  losses = where(counts, losses, 0);

  const Reduction how = reduction_of(reduction);
  if (how == Reduction::none && self.dim() > 1) {
    return {losses.to(self.dtype()), new_zeros(self, {})};
  }
  const Tensor total_weight = sum(where(counts, weights, 0));
  const Tensor total = how == Reduction::mean ? sum(losses) / total_weight : sum(losses);
  return {total.to(self.dtype()), total_weight.to(self.dtype())};
}

std::tuple<Tensor, Tensor> nll_with_weight(const Tensor& self, const Tensor& target,
                                           const Tensor& weight, int64_t reduction,
                                           int64_t ignore_index) {
  return likelihood(self, scores_of(self, weight), target, weight, reduction, ignore_index, 0);
}

Tensor nll(const Tensor& self, const Tensor& target, const Tensor& weight, int64_t reduction,
           int64_t ignore_index) {
  return std::get<0>(nll_with_weight(self, target, weight, reduction, ignore_index));
}

// A target with the sizes of `self` holds probabilities.
Tensor cross_entropy(const Tensor& self, const Tensor& target, const Tensor& weight,
                     int64_t reduction, int64_t ignore_index, double smoothing) {
  if (!(smoothing <= 1)) {
    fail(ErrorKind::value, "label_smoothing must be from 0 to 1, got ", smoothing);
  }
  const Tensor log_p = log_softmax(scores_of(self, weight), 1);
  if (target.sizes() != self.sizes()) {
    return std::get<0>(likelihood(self, log_p, target, weight, reduction, ignore_index, smoothing));
  }
  require_floating("a target of probabilities", target);
  if (ignore_index >= 0) {
    fail(ErrorKind::value, "a target of probabilities has no class ", ignore_index, " to ignore");
  }
  Tensor p = widened(target);
  if (smoothing > 0) {
    p = p * (1 - smoothing) + smoothing / static_cast<double>(log_p.size(1));
  }
  const Tensor losses = -sum(by_class(log_p * p, weight), {1});
  return reduced(self.dim() < 2 ? squeeze(losses, 0) : losses, reduction, loss_dtype(self, target));
}

// ---- Margins ----

Tensor rows_of(const Tensor& self, const Tensor& weight) {
  require_rank("self", self, 0, 2);
  if (self.size(-1) == 0) {
    fail(ErrorKind::value, "self must have at least one class, got ", self);
  }
  return scores_of(self, weight);
}

Tensor margin_of_one(const Tensor& self, const Tensor& target, Scalar p, Scalar margin,
                     const Tensor& weight, int64_t reduction) {
  if (p.to<double>() != 1 && p.to<double>() != 2) {
    fail(ErrorKind::value, "p must be 1 or 2, got ", p);
  }
  const Tensor scores = rows_of(self, weight);
  const Tensor classes = classes_of(scores.size(0) == 1 ? flatten(target) : target, self, scores);
  const Tensor shortfalls = relu(margin - unsqueeze(picked(scores, classes), 1) + scores);
  const Tensor others = scatter(shortfalls, 1, unsqueeze(classes, 1), 0);
  const Tensor losses = mean(p.to<double>() == 2 ? others * others : others, {1});
  return reduced(reshape(weight ? losses * index(weight, {classes}) : losses, target.sizes()),
                 reduction, self.dtype());
}

// Each row of `target` lists classes, up to its first -1. Also returns which classes those are.
std::tuple<Tensor, Tensor> margin_of_many(const Tensor& self, const Tensor& target,
                                          int64_t reduction) {
  const Tensor scores = rows_of(self, {});
  require_classes(target);
  if (self.dim() == 2 || target.dim() > 1 || target.numel() != self.numel()) {
    require_sizes("target", target, self.sizes());
  }
  const Tensor given = reshape(target.to(DType::int64), scores.sizes());
  require_each((given >= -1) & (given < scores.size(1)), given,
               text("each target must be from -1 to ", scores.size(1) - 1));
  const Tensor is_listed = cumsum(given < 0, 1) == 0;
  const Tensor classes = where(is_listed, given, 0);
  const Tensor is_target = scatter_add(zeros_like(is_listed), 1, classes, is_listed);

  // [samples, listed, other]
  const Tensor shortfalls =
      relu(unsqueeze(1 - gather(scores, 1, classes), 2) + unsqueeze(scores, 1));
  const Tensor counts = unsqueeze(is_listed, 2) & ~unsqueeze(is_target, 1);
  const Tensor losses = sum(where(counts, shortfalls, 0), {1, 2}) / scores.size(1);
  return {reduced(self.dim() < 2 ? squeeze(losses, 0) : losses, reduction, self.dtype()),
          reshape(is_target, target.sizes()).to(self.dtype())};
}

Tensor margin_of_many_alone(const Tensor& self, const Tensor& target, int64_t reduction) {
  return std::get<0>(margin_of_many(self, target, reduction));
}

}  // namespace

void declare_class_losses(Declarations& ops) {
  ops.composite(
      "nll_loss_nd(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt "
      "ignore_index=-100) -> Tensor",
      nll);
  ops.composite(
         "nll_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt "
         "ignore_index=-100) -> Tensor",
         nll)
      .with_out("out");
  ops.composite(
         "nll_loss2d(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt "
         "ignore_index=-100) -> Tensor",
         nll)
      .with_out("out");
  ops.composite(
      "nll_loss_forward(Tensor self, Tensor target, Tensor? weight, int reduction, SymInt "
      "ignore_index) -> (Tensor output, Tensor total_weight)",
      nll_with_weight);
  ops.composite(
      "nll_loss2d_forward(Tensor self, Tensor target, Tensor? weight, int reduction, SymInt "
      "ignore_index) -> (Tensor output, Tensor total_weight)",
      nll_with_weight);
  ops.composite(
      "cross_entropy_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt "
      "ignore_index=-100, float label_smoothing=0.) -> Tensor",
      cross_entropy);

  ops.composite(
         "multi_margin_loss(Tensor self, Tensor target, Scalar p=1, Scalar margin=1, Tensor? "
         "weight=None, int reduction=1) -> Tensor",
         margin_of_one)
      .with_out("out");
  ops.composite("multilabel_margin_loss(Tensor self, Tensor target, int reduction=1) -> Tensor",
                margin_of_many_alone)
      .with_out("out");
  ops.composite(
      "multilabel_margin_loss_forward(Tensor self, Tensor target, int reduction) -> (Tensor "
      "output, Tensor is_target)",
      margin_of_many);
}

}  // namespace keyrail::aten
