// The fused layers that torch.nn.MultiheadAttention and TransformerEncoderLayer call in inference.
#include "declarations.hpp"
#include "rules/requirements.hpp"

#include <cmath>

namespace keyrail::aten {
namespace {

// The mask is nonzero where a query may not look. One of type 1 is [batch, keys].
Tensor hidden_places(const Tensor& mask, std::optional<int64_t> mask_type) {
  const bool is_by_key = mask.dim() == 2 && mask_type.value_or(1) == 1;
  return (is_by_key ? unsqueeze(unsqueeze(mask, 1), 1) : mask).to(DType::boolean);
}

std::tuple<Tensor, Tensor> multi_head(const Tensor& query, const Tensor& key, const Tensor& value,
                                      int64_t embed_dim, int64_t heads, const Tensor& qkv_weight,
                                      const Tensor& qkv_bias, const Tensor& proj_weight,
                                      const Tensor& proj_bias, const Tensor& mask,
                                      bool need_weights, bool average_weights,
                                      std::optional<int64_t> mask_type) {
  require_rank("query", query, 3);
  require_sizes("query", query, {query.size(0), query.size(1), embed_dim});
  require_sizes("key", key, query.sizes());
  require_sizes("value", value, query.sizes());
  require_sizes("qkv_weight", qkv_weight, {product({3, embed_dim}), embed_dim});
  require_sizes("qkv_bias", qkv_bias, {3 * embed_dim});
  if (heads < 1 || embed_dim % heads != 0) {
    fail(ErrorKind::value, "the number of heads must divide ", embed_dim, ", got ", heads);
  }
  const auto by_head = [&](const Tensor& x, int64_t part) {
    const Tensor projected = linear(x, narrow(qkv_weight, 0, part * embed_dim, embed_dim),
                                    narrow(qkv_bias, 0, part * embed_dim, embed_dim));
    return transpose(unflatten(projected, 2, {heads, embed_dim / heads}), 1, 2);
  };
  const auto joined = [&](const Tensor& x) {
    return linear(flatten(transpose(x, 1, 2), 2), proj_weight, proj_bias);
  };
  const Tensor q = by_head(query, 0);
  const Tensor k = by_head(key, 1);
  const Tensor v = by_head(value, 2);
  const Tensor visible = mask ? ~hidden_places(mask, mask_type) : Tensor();
  if (!need_weights) {
    // PyTorch gives an undefined tensor, which the schema has no word for.
    return {joined(scaled_dot_product_attention(q, k, v, visible)), new_empty(query, {0})};
  }
  const Tensor scores = matmul(q / std::sqrt(q.size(3)), transpose(k, 2, 3));
  const Tensor weights = softmax(visible ? where(visible, scores, -INFINITY) : scores, 3);
  return {joined(matmul(weights, v)), average_weights ? mean(weights, {1}) : weights};
}

Tensor encoder_layer(const Tensor& src, int64_t embed_dim, int64_t heads, const Tensor& qkv_weight,
                     const Tensor& qkv_bias, const Tensor& proj_weight, const Tensor& proj_bias,
                     bool use_gelu, bool norm_first, double eps, const Tensor& norm_weight_1,
                     const Tensor& norm_bias_1, const Tensor& norm_weight_2,
                     const Tensor& norm_bias_2, const Tensor& ffn_weight_1,
                     const Tensor& ffn_bias_1, const Tensor& ffn_weight_2, const Tensor& ffn_bias_2,
                     const Tensor& mask, std::optional<int64_t> mask_type) {
  const auto attend = [&](const Tensor& x) {
    return std::get<0>(multi_head(x, x, x, embed_dim, heads, qkv_weight, qkv_bias, proj_weight,
                                  proj_bias, mask, false, false, mask_type));
  };
  const auto feed_forward = [&](const Tensor& x) {
    const Tensor hidden = linear(x, ffn_weight_1, ffn_bias_1);
    return linear(use_gelu ? gelu(hidden) : relu(hidden), ffn_weight_2, ffn_bias_2);
  };
  const auto residual = [&](const Tensor& x, const auto& block, const Tensor& weight,
                            const Tensor& bias) {
    return norm_first ? x + block(layer_norm(x, {embed_dim}, weight, bias, eps))
                      : layer_norm(x + block(x), {embed_dim}, weight, bias, eps);
  };
  return residual(residual(src, attend, norm_weight_1, norm_bias_1), feed_forward, norm_weight_2,
                  norm_bias_2);
}

}  // namespace

void declare_transformer(Declarations& ops) {
  ops.composite(
      "_native_multi_head_attention(Tensor query, Tensor key, Tensor value, int embed_dim, int "
      "num_head, Tensor qkv_weight, Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, Tensor? "
      "mask=None, bool need_weights=True, bool average_attn_weights=True, int? mask_type=None) -> "
      "(Tensor, Tensor)",
      multi_head);
  ops.composite(
      "_transformer_encoder_layer_fwd(Tensor src, int embed_dim, int num_heads, Tensor qkv_weight, "
      "Tensor qkv_bias, Tensor proj_weight, Tensor proj_bias, bool use_gelu, bool norm_first, "
      "float eps, Tensor norm_weight_1, Tensor norm_bias_1, Tensor norm_weight_2, Tensor "
      "norm_bias_2, Tensor ffn_weight_1, Tensor ffn_bias_1, Tensor ffn_weight_2, Tensor "
      "ffn_bias_2, Tensor? mask=None, int? mask_type=None) -> Tensor",
      encoder_layer);
}

}  // namespace keyrail::aten
