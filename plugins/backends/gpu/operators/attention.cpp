// Attention. What the kernel does not suit decomposes into matrix products.
#include "device/attention.hpp"

#include <cmath>

#include "engines/copy.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {
namespace {

// A warp goes through all the keys in turn, and for much work a library's products are faster.
bool suits_kernel(Call& call) {
  constexpr int64_t max_keys = 1024;
  constexpr double max_multiplications = 0x1p30;
  const Tensor& query = call.arg<Tensor>(0);
  const Tensor& value = call.arg<Tensor>(2);
  const auto size = [](int64_t count) { return static_cast<double>(std::max<int64_t>(count, 1)); };
  const double scores = size(product(query.sizes().first(3))) * size(value.size(2));
  return std::max(query.size(3), value.size(3)) <= AttentionArgs::max_features &&
         value.size(2) <= max_keys &&
         scores * size(query.size(3) + value.size(3)) <= max_multiplications;
}

Heads heads_of(const Tensor& tensor, IntList strides) {
  return {array_of(tensor), {strides[0], strides[1], strides[2], strides[3]}};
}

void attention(Queue& queue, const Tensor& out, const Tensor& query, const Tensor& key,
               const Tensor& value, const Tensor& mask, double /*dropout_p*/, bool causal,
               std::optional<double> scale, bool /*enable_gqa*/) {
  if (out.numel() == 0) {
    return;
  }
  if (key.numel() == 0) {
    return fill(queue, out, 0);
  }
  const Dims scores = {query.size(0), query.size(1), query.size(2), key.size(2)};
  const AttentionArgs args{
      .out = heads_of(out, out.strides()),
      .query = heads_of(query, query.strides()),
      .key = heads_of(key, key.strides()),
      .value = heads_of(value, value.strides()),
      .mask = mask ? heads_of(mask, broadcast_strides(mask, scores)) : Heads{},
      .heads = static_cast<int>(query.size(1)),
      .group = static_cast<int>(query.size(1) / key.size(1)),
      .queries = static_cast<int>(query.size(2)),
      .keys = static_cast<int>(key.size(2)),
      .features = static_cast<int>(query.size(3)),
      .value_features = static_cast<int>(value.size(3)),
      .scale = static_cast<float>(scale.value_or(1 / std::sqrt(query.size(3)))),
      .causal = causal};
  const int warps = block_threads / queue.properties().warp_size;
  const auto blocks = [&](int width) {
    return query.size(0) * args.heads * pieces(args.queries, warps * width);
  };
  // Vectors share each key among more queries, but leave fewer blocks.
  const Variants<AttentionArgs> kernels = attention_kernels();
  if (args.queries > 2 * warps && blocks(1) > 2 * queue.properties().processors) {
    queue.launch(kernels.vectors, args, blocks(kernels.width));
  } else {
    queue.launch(kernels.singles, args, blocks(1));
  }
}

}  // namespace

void add_attention_kernels(const Kernels& kernels) {
  kernels.add(
      "aten::scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? "
      "attn_mask=None, float dropout_p=0.0, bool is_causal=False, *, float? scale=None, bool "
      "enable_gqa=False) -> Tensor",
      attention,
      {.dtypes = dtype_set({DType::float32, DType::float16, DType::bfloat16}),
       .prepare = prepare_with<suits_kernel>});
}

}  // namespace keyrail::gpu
