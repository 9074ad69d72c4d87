// Attention, a block of queries at a time, so that its scores never leave the cache.
#include <algorithm>
#include <cmath>
#include <limits>

#include "dense/kernels.hpp"
#include "dense/product.hpp"
#include "dense/scratch.hpp"
#include "dense/widening.hpp"
#include "simd/routines.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

constexpr int64_t block_queries = 96;
constexpr float masked = -std::numeric_limits<float>::infinity();

// A tensor that broadcasts to [batch, head, row, column], as one matrix for each head.
template <class T>
class Heads {
 public:
  Heads() = default;
  // If it has fewer than `heads`, each of them serves a run of neighbours.
  Heads(const Tensor& tensor, int64_t heads) : heads_(heads) {
    const auto stride = [&](int64_t d) {
      return -d <= tensor.dim() && tensor.size(d) > 1 ? tensor.stride(d) : 0;
    };
    first_ = {tensor.data<std::remove_const_t<T>>(), stride(-2), tensor.stride(-1), stride(-4)};
    head_stride_ = stride(-3);
    sharing_ = tensor.dim() >= 3 ? heads / tensor.size(-3) : 1;
  }

  // `index` counts the heads of all batches.
  Matrices<T> from(int64_t index, int64_t row) const {
    Matrices<T> matrix = first_.from(index / heads_, row, 0);
    matrix.data += index % heads_ / sharing_ * head_stride_;
    return matrix;
  }

 private:
  Matrices<T> first_;
  int64_t heads_ = 1;
  int64_t head_stride_ = 0;
  int64_t sharing_ = 1;
};

// What to add to the scores, with whole, adjacent rows. It is made once for the heads that share
// it.
Tensor additive_mask(const Call& call, const Tensor& mask, int64_t key_count) {
  if (!mask ||
      (mask.dtype() == DType::float32 && mask.size(-1) == key_count && mask.stride(-1) == 1)) {
    return mask;
  }
  Dims sizes = mask.dim() > 0 ? Dims(mask.sizes()) : Dims{1};
  const Dims strides = mask.dim() > 0 ? Dims(mask.strides()) : Dims{0};
  for (size_t d = 0; d < sizes.size(); ++d) {
    sizes[d] = strides[d] == 0 ? 1 : sizes[d];
  }
  const Tensor distinct = mask.restrided(sizes, strides, mask.storage_offset());
  sizes.back() = key_count;
  Tensor additive = Tensor::empty(sizes, DType::float32, mask.device());
  copy_into(call, additive, distinct);
  if (mask.dtype() == DType::boolean) {
    for (float& item : std::span(additive.data<float>(), additive.numel())) {
      item = item != 0 ? 0 : masked;
    }
  }
  return additive;
}

// Scores become weights. If every key is masked they are all 0, not NaN.
void weigh(float* scores, int64_t count) {
  if (std::all_of(scores, scores + count, [](float score) { return score == masked; })) {
    std::fill_n(scores, count, 0.0F);
  } else {
    routines().softmax(scores, scores, count);
  }
}

void attend(const Call& call, const Tensor& result, const Tensor& query, const Tensor& key,
            const Tensor& value, const Tensor& mask, bool is_causal, float scale) {
  const int64_t heads = query.size(1);
  const int64_t length = query.size(2);
  const int64_t key_count = key.size(2);
  const Heads<const float> queries(query, heads);
  const Heads<const float> keys(key, heads);
  const Heads<const float> values(value, heads);
  const Heads<const float> masks = mask ? Heads<const float>(mask, heads) : Heads<const float>();
  const Heads<float> results(result, heads);

  const int64_t blocks = divide_up(length, block_queries);
  const int64_t block = divide_up(length, blocks);
  const int64_t grain = grain_for(block * key_count * (query.size(3) + value.size(3)) / 8);
  parallel_for(call, query.size(0) * heads * blocks, grain, [&](int64_t begin, int64_t end) {
    const Scratch<float> scratch(block * key_count);
    for (int64_t i = begin; i < end; ++i) {
      const int64_t head = i / blocks;
      const int64_t first = i % blocks * block;
      const int64_t rows = std::min(block, length - first);
      const int64_t seen = is_causal ? std::min(key_count, first + rows) : key_count;
      const Matrices<float> scores{scratch.data(), seen};
      multiply(call, MatrixProduct<float>{.rows = rows,
                                          .columns = seen,
                                          .depth = query.size(3),
                                          .left = queries.from(head, first),
                                          .right = keys.from(head, 0).transposed(),
                                          .out = scores,
                                          .addend = masks.from(head, first),
                                          .alpha = scale});
      for (int64_t row = 0; row < rows; ++row) {
        const int64_t visible = is_causal ? std::min(seen, first + row + 1) : seen;
        weigh(&scores.at(row, 0), visible);
        std::fill_n(&scores.at(row, visible), seen - visible, 0.0F);
      }
      multiply(call, MatrixProduct<float>{.rows = rows,
                                          .columns = value.size(3),
                                          .depth = seen,
                                          .left = scores,
                                          .right = values.from(head, 0),
                                          .out = results.from(head, first)});
    }
  });
}

// The shape rule lets only a `dropout_p` of 0 through, and has checked the counts of heads.
void attention(const Call& call, const Tensor& out, const Tensor& query, const Tensor& key,
               const Tensor& value, const Tensor& mask, double /*dropout_p*/, bool is_causal,
               std::optional<double> scale, bool /*enable_gqa*/) {
  compute_wide(call, out, [&](const Tensor& result) {
    if (key.numel() == 0) {
      std::fill_n(result.data<float>(), result.numel(), 0.0F);
      return;
    }
    attend(call, result, widened(call, query), widened(call, key), widened(call, value),
           additive_mask(call, mask, key.size(2)), is_causal,
           scale.value_or(1 / std::sqrt(query.size(3))));
  });
}

}  // namespace

// float64 is left to the decomposition.
void add_attention_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, "
      "Tensor? attn_mask=None, float dropout_p=0., bool is_causal=False, *, float? scale=None, "
      "bool enable_gqa=False) -> Tensor",
      attention, {.dtypes = dtype_set({DType::float16, DType::bfloat16, DType::float32})});
}

}  // namespace keyrail::cpu
