// Attention, a block of queries of one head at a time. attention-inl.hpp has the arithmetic.
#include <algorithm>
#include <cmath>

#include "dense/kernels.hpp"
#include "dense/matrix_routines.hpp"
#include "dense/scratch.hpp"
#include "dense/widening.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

// A tensor that broadcasts to [batch, head, row, column], as one matrix for each head.
template <class T>
class Heads {
 public:
  // It has no data unless the tensor is of T. If that has fewer than `heads`, each of them serves a
  // run of neighbours.
  Heads(const Tensor& tensor, int64_t heads) : heads_(heads) {
    using Element = std::remove_const_t<T>;
    if (!tensor || tensor.dtype() != dtype_of<Element>) {
      return;
    }
    const auto stride = [&](int64_t d, int64_t otherwise) {
      return -d <= tensor.dim() && tensor.size(d) > 1 ? tensor.stride(d) : otherwise;
    };
    first_ = {tensor.data<Element>(), stride(-2, 0), stride(-1, 0), stride(-4, 0)};
    head_stride_ = stride(-3, 0);
    sharing_ = tensor.dim() >= 3 ? heads / tensor.size(-3) : 1;
  }

  // `index` counts the heads of all batches.
  Matrices<T> at(int64_t index) const {
    Matrices<T> matrix = first_.from(index / heads_, 0, 0);
    matrix.data += index % heads_ / sharing_ * head_stride_;
    return matrix;
  }

  // For one row in each head: the rows of the result are those of the heads from `index` on.
  Matrices<T> across(int64_t index) const {
    Matrices<T> matrix = at(index);
    matrix.row_stride = head_stride_;
    return matrix;
  }

 private:
  Matrices<T> first_;
  int64_t heads_;
  int64_t head_stride_ = 0;
  int64_t sharing_ = 1;
};

struct Operands {
  const Tensor& query;
  const Tensor& key;
  const Tensor& value;
  const Tensor& mask;
  bool is_causal;
  float scale;
};

// Only very wide heads need more than the stack has.
int64_t room_for(int64_t features, int64_t value_features) {
  int64_t room = StackRoom::capacity;
  while (matrix_routines().queries_within(room, features, value_features) == 0) {
    room *= 2;
  }
  return room;
}

// The tensors are float32, but for a boolean mask. The last stride of `result` is 1.
void attend(const Call& call, const Tensor& result, const Operands& in) {
  const int64_t heads = in.query.size(1);
  const int64_t features = in.query.size(3);
  const int64_t value_features = in.value.size(3);
  const Heads<const float> queries(in.query, heads);
  const Heads<const float> keys(in.key, heads);
  const Heads<const float> values(in.value, heads);
  const Heads<const float> added(in.mask, heads);
  const Heads<const bool> allowed(in.mask, heads);
  const Heads<float> results(result, heads);

  // The lone queries of heads that share their keys are taken together, and read them once.
  const bool is_lone = in.query.size(2) == 1;
  const int64_t group = is_lone ? heads / in.key.size(1) : 1;
  const int64_t length = is_lone ? group : in.query.size(2);
  const int64_t key_count = is_lone && in.is_causal ? 1 : in.key.size(2);
  const int64_t room = room_for(features, value_features);
  const int64_t block =
      std::min(length, matrix_routines().queries_within(room, features, value_features));
  const int64_t blocks = divide_up(length, block);

  const auto attend_blocks = [&](int64_t begin, int64_t end) {
    const StackRoom scratch(room);
    for (int64_t i = begin; i < end; ++i) {
      const int64_t head = i / blocks * group;
      const int64_t first = i % blocks * block;
      const auto rows_of = [&](const auto& tensor) {
        return (is_lone ? tensor.across(head) : tensor.at(head)).from(0, first, 0);
      };
      matrix_routines().attend({.queries = std::min(block, length - first),
                                .keys = key_count,
                                .features = features,
                                .value_features = value_features,
                                .query = rows_of(queries),
                                .key = keys.at(head),
                                .value = values.at(head),
                                .out = rows_of(results),
                                .scale = in.scale,
                                .added = rows_of(added),
                                .allowed = rows_of(allowed),
                                .first_sees = in.is_causal && !is_lone ? first + 1 : 0},
                               scratch.data());
    }
  };
  // Expanded keys can be enough to overflow the count, and this many are work enough.
  const int64_t counted_keys = std::min(key_count, 8 * work_per_thread);
  parallel_for(call, in.query.size(0) * heads / group * blocks,
               grain_for(block * counted_keys * (features + value_features) / 8), attend_blocks,
               many_pieces);
}

// A mask of 16-bit floats as float32, with each of its distinct elements converted once.
Tensor wide_mask(const Call& call, const Tensor& mask) {
  if (!mask || !is_half(mask.dtype())) {
    return mask;
  }
  Dims sizes = mask.sizes();
  for (int64_t d = 0; d < mask.dim(); ++d) {
    sizes[d] = mask.stride(d) == 0 ? 1 : sizes[d];
  }
  return widened(call, mask.restrided(sizes, mask.strides(), mask.storage_offset()));
}

// The shape rule lets only a `dropout_p` of 0 through, and has checked the counts of heads.
void attention(const Call& call, const Tensor& out, const Tensor& query, const Tensor& key,
               const Tensor& value, const Tensor& mask, double /*dropout_p*/, bool is_causal,
               std::optional<double> scale, bool /*enable_gqa*/) {
  if (out.numel() == 0 || key.numel() == 0) {
    return fill(call, out, 0);
  }
  const auto factor = static_cast<float>(scale.value_or(1 / std::sqrt(query.size(3))));
  if (out.dtype() == DType::float32) {
    return attend(call, out, {query, key, value, mask, is_causal, factor});
  }
  compute_wide(call, out, [&](const Tensor& result) {
    attend(call, result,
           {widened(call, query), widened(call, key), widened(call, value), wide_mask(call, mask),
            is_causal, factor});
  });
}

bool fits_the_stack(Call& call) {
  return room_for(call.arg<Tensor>(0).size(3), call.arg<Tensor>(2).size(3)) == StackRoom::capacity;
}

}  // namespace

// float64 is left to the decomposition.
void add_attention_kernels(const Kernels& kernels) {
  const char* const schema =
      "aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, "
      "Tensor? attn_mask=None, float dropout_p=0., bool is_causal=False, *, float? scale=None, "
      "bool enable_gqa=False) -> Tensor";
  add_partly_real_time<fits_the_stack>(
      kernels, schema, attention, dtype_set({DType::float32}),
      dtype_set({DType::float16, DType::bfloat16, DType::float32}));
}

}  // namespace keyrail::cpu
