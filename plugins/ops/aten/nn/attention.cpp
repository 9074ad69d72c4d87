#include "declarations.hpp"
#include "rules/promotion.hpp"
#include "rules/requirements.hpp"

#include <cmath>

namespace keyrail::aten {
namespace {

void check_operand(std::string_view name, const Tensor& operand, const Tensor& query, bool gqa) {
  require_rank(name, operand, gqa ? 3 : 2, KR_MAX_DIMS);
  require_same_dtype(name, operand, "query", query);
  if (gqa && (operand.size(-3) == 0 || query.size(-3) % operand.size(-3) != 0)) {
    fail(ErrorKind::value, "the ", operand.size(-3), " heads of ", name, " must divide the ",
         query.size(-3), " of query");
  }
}

void check_mask(const Tensor& mask, const Tensor& query, bool causal) {
  if (causal) {
    fail(ErrorKind::value, "attn_mask must be None when is_causal is True");
  }
  if (mask.dtype() != DType::boolean && mask.dtype() != DType::float32 &&
      mask.dtype() != query.dtype()) {
    fail(ErrorKind::type, "attn_mask must be bool, float32 or of the dtype of the query ", query,
         ", got ", mask);
  }
}

// Kernels get [batch, heads, length, features] throughout, with keys and values for groups of
// heads.
bool is_regular(const Tensor& query, const Tensor& key, const Tensor& value, bool gqa) {
  if (query.dim() != 4 || key.dim() != 4 || value.dim() != 4) {
    return false;
  }
  const int64_t heads = key.size(1);
  return key.size(0) == query.size(0) && value.size(0) == query.size(0) && value.size(1) == heads &&
         heads > 0 && (gqa || heads == 1 || heads == query.size(1));
}

// Whether the heads lie within each position, as they do when a projection's features are split
// into them. The result then does too, and joining its heads again is a view.
bool has_heads_inside(const Tensor& query) {
  return query.dim() == 4 && query.size(1) > 1 && query.size(2) > 1 && query.stride(1) > 0 &&
         query.stride(1) < query.stride(2);
}

void attention_shape(Shapes& out, const Tensor& query, const Tensor& key, const Tensor& value,
                     const Tensor& mask, double dropout_p, bool causal,
                     std::optional<double> /*scale*/, bool gqa) {
  require_floating("query", query);
  check_operand("query", query, query, gqa);
  check_operand("key", key, query, gqa);
  check_operand("value", value, query, gqa);
  if (key.size(-1) != query.size(-1)) {
    fail(ErrorKind::value, "query and key must have one last size, got ", query, " and ", key);
  }
  if (key.size(-2) != value.size(-2)) {
    fail(ErrorKind::value, "key and value must have one length, got ", key, " and ", value);
  }
  if (mask) {
    check_mask(mask, query, causal);
  }

  const bool mixed = mask && mask.dtype() != DType::boolean && mask.dtype() != query.dtype();
  if (mixed || dropout_p != 0 || !is_regular(query, key, value, gqa)) {
    out.decline();
    return;
  }
  Dims sizes = query.sizes();
  sizes.back() = key.size(2);
  require_broadcast_to("attn_mask", mask, sizes);
  sizes.back() = value.size(3);
  if (has_heads_inside(query) && sizes[3] > 0) {
    const int64_t width = product({sizes[1], sizes[3]});
    out.add(sizes, {product({sizes[2], width}), sizes[3], width, 1}, query.dtype());
  } else {
    out.add(sizes, query.dtype());
  }
}

// Repeats each head for its group of query heads.
Tensor with_heads(const Tensor& x, int64_t heads) {
  const Tensor groups = unsqueeze(x, -3);
  Dims sizes = groups.sizes();
  sizes[groups.dim() - 3] = heads / x.size(-3);
  return flatten(expand(groups, sizes), -4, -3);
}

// Query i sees the keys up to i, counted from the start of both.
Tensor causal_mask(const Tensor& scores) {
  return arange(scores.size(-1), DType::int64, scores.device()) <=
         unsqueeze(arange(scores.size(-2), DType::int64, scores.device()), 1);
}

Tensor masked(const Tensor& scores, const Tensor& mask) {
  if (!mask) {
    return scores;
  }
  require_broadcast_to("attn_mask", mask, scores.sizes());
  return mask.dtype() == DType::boolean ? where(mask, scores, -INFINITY) : scores + mask;
}

Tensor masked_scores(const Tensor& query, const Tensor& key, const Tensor& mask, bool causal,
                     std::optional<double> scale, bool gqa) {
  const Tensor q = widened(query) * scale.value_or(1 / std::sqrt(query.size(-1)));
  const Tensor k = gqa ? with_heads(widened(key), query.size(-3)) : widened(key);
  const Tensor scores = matmul(q, transpose(k, -2, -1));
  return masked(scores, causal ? causal_mask(scores) : mask);
}

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                 double dropout_p, bool causal, std::optional<double> scale, bool gqa) {
  const Tensor weights = _safe_softmax(masked_scores(query, key, mask, causal, scale, gqa), -1);
  const Tensor v = gqa ? with_heads(widened(value), query.size(-3)) : widened(value);
  const Tensor result =
      matmul(dropout_p == 0 ? weights : dropout(weights, dropout_p, true), v).to(query.dtype());
  // With no features PyTorch gives zeros, and not the mean of the values.
  const Tensor values = query.size(-1) == 0 ? zeros_like(result) : result;
  return has_heads_inside(query) ? transpose(transpose(values, -3, -2).contiguous(), -3, -2)
                                 : values;
}

// The second result, for gradients, is the logarithm of each softmax's denominator.
std::tuple<Tensor, Tensor> with_denominators(const Tensor& query, const Tensor& key,
                                             const Tensor& value, double dropout_p, bool causal,
                                             const Tensor& mask, std::optional<double> scale) {
  require_rank("query", query, 4);
  const Tensor result =
      scaled_dot_product_attention(query, key, value, mask, dropout_p, causal, scale, true);
  const Tensor logarithms = logsumexp(masked_scores(query, key, mask, causal, scale, true), {-1});
  return {result, where(logarithms == -INFINITY, 0, logarithms)};
}

}  // namespace

void declare_attention(Declarations& ops) {
  ops.composite(
         "scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? "
         "attn_mask=None, float dropout_p=0.0, bool is_causal=False, *, float? scale=None, bool "
         "enable_gqa=False) -> Tensor",
         attention)
      .shape(attention_shape)
      .adapter(attention);
  ops.composite(
      "_scaled_dot_product_flash_attention_for_cpu(Tensor query, Tensor key, Tensor value, float "
      "dropout_p=0., bool is_causal=False, *, Tensor? attn_mask=None, float? scale=None) -> "
      "(Tensor output, Tensor logsumexp)",
      with_denominators);
}

}  // namespace keyrail::aten
