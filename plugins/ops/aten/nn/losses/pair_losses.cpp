// How alike two embeddings are, and the losses that ask for them to be alike (a target of 1) or not
// (-1).
#include "declarations.hpp"
#include "nn/losses/loss.hpp"
#include "rules/requirements.hpp"

namespace keyrail::aten {
namespace {

Tensor distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim) {
  const Tensor gaps = widened(x1) - widened(x2) + eps;
  const Tensor norms = linalg_vector_norm(gaps, p, {-1}, keepdim);
  return is_complex(gaps.dtype()) ? norms : norms.to(loss_dtype(x1, x2));
}

Tensor cosine(const Tensor& x1, const Tensor& x2, int64_t dim, double eps) {
  const DType dtype = result_type({box(x1), box(x2)});
  check_dtype(dtype, floating_dtypes);
  const std::vector<Tensor> both =
      broadcast_tensors({x1.to(widened(dtype)), x2.to(widened(dtype))});
  const auto unit = [&](const Tensor& x) {
    return x / maximum(linalg_vector_norm(x, 2, {dim}, true), eps);
  };
  return sum(unit(both[0]) * unit(both[1]), {dim}).to(dtype);
}

Tensor ranking(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
               int64_t reduction) {
  require_rank("input2", input2, input1.dim());
  require_rank("target", target, input1.dim());
  return reduced(relu(margin + -widened(target) * (widened(input1) - input2)), reduction,
                 loss_dtype(input1, input2, target));
}

Tensor hinge(const Tensor& self, const Tensor& target, double margin, int64_t reduction) {
  const Tensor x = widened(self);
  return reduced(where(target != 1, relu(margin - x), 0) + where(target != -1, x, 0), reduction,
                 loss_dtype(self));
}

Tensor by_cosine(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                 int64_t reduction) {
  require_rank("target", target, 0, 1);
  require_rank("input1", input1, target.dim() + 1);
  require_rank("input2", input2, target.dim() + 1);
  const auto dot = [](const Tensor& a, const Tensor& b) { return sum(widened(a) * b, {-1}); };
  constexpr double eps = 1e-12;
  const Tensor cosines =
      dot(input1, input2) / sqrt((dot(input1, input1) + eps) * (dot(input2, input2) + eps));
  return reduced(where(target == 1, 1 - cosines, where(target == -1, relu(cosines - margin), 0)),
                 reduction, loss_dtype(input1, input2));
}

Tensor triplet(const Tensor& anchor, const Tensor& positive, const Tensor& negative, double margin,
               double p, double eps, bool swap, int64_t reduction) {
  require_rank("positive", positive, anchor.dim());
  require_rank("negative", negative, anchor.dim());
  const auto between = [&](const Tensor& a, const Tensor& b) {
    return pairwise_distance(widened(a), widened(b), p, eps);
  };
  const Tensor far = swap ? minimum(between(anchor, negative), between(positive, negative))
                          : between(anchor, negative);
  return reduced(relu(margin + between(anchor, positive) - far), reduction,
                 is_complex(anchor.dtype()) ? far.dtype() : loss_dtype(anchor, positive, negative));
}

}  // namespace

void declare_pair_losses(Declarations& ops) {
  ops.composite(
      "pairwise_distance(Tensor x1, Tensor x2, float p=2., float eps=1e-06, bool keepdim=False) -> "
      "Tensor",
      distance);
  ops.composite("cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor",
                cosine);

  ops.composite(
      "margin_ranking_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int "
      "reduction=1) -> Tensor",
      ranking);
  ops.composite(
      "hinge_embedding_loss(Tensor self, Tensor target, float margin=1., int reduction=1) -> "
      "Tensor",
      hinge);
  ops.composite(
      "cosine_embedding_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int "
      "reduction=1) -> Tensor",
      by_cosine);
  ops.composite(
      "triplet_margin_loss(Tensor anchor, Tensor positive, Tensor negative, float margin=1., float "
      "p=2., float eps=1e-06, bool swap=False, int reduction=1) -> Tensor",
      triplet);
}

}  // namespace keyrail::aten
