#include "device/attention.hpp"
#include "device/team.cuh"

namespace keyrail::gpu {
namespace {

using Access = Singles<float>;
constexpr int warps = block_threads / warp_size;
constexpr int max_features = AttentionArgs::max_features;
constexpr int features_per_lane = max_features / warp_size;
// The keys or values of one round. The spare column lets each lane read a row of its own.
using Tile = float[warp_size][max_features + 1];

GPU_FUNCTION int warp_index() { return thread_index() / warp_size; }

GPU_FUNCTION int64_t offset_in(const Heads& heads, int batch, int head, int row, int column) {
  return batch * heads.strides[0] + head * heads.strides[1] + row * heads.strides[2] +
         column * heads.strides[3];
}

// One thread's share of a tile, on its way to shared memory. It is zero past the edges.
class Share {
 public:
  GPU_FUNCTION Share(const Heads& heads, int64_t first, int rows, int columns) {
    for_each([&](int i, int row, int column) {
      const int64_t offset = first + row * heads.strides[2] + column * heads.strides[3];
      raws_[i] = row < rows && column < columns ? Access::fetch(heads.array, offset) : 0;
    });
  }

  GPU_FUNCTION void spill(const Heads& heads, Tile& tile) const {
    sync_block();
    for_each([&](int i, int row, int column) {
      tile[row][column] = Access::decode(heads.array, raws_[i])[0];
    });
    sync_block();
  }

 private:
  static constexpr int count = warp_size / warps * features_per_lane;

  template <class Body>
  static GPU_FUNCTION void for_each(Body body) {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      body(i, warp_index() + i / features_per_lane * warps,
           lane_index() + i % features_per_lane * warp_size);
    }
  }

  Access::Raw raws_[count];
};

// What is added to a score.
GPU_FUNCTION float bias_of(const AttentionArgs& args, int batch, int head, int query, int key) {
  if (key >= args.keys || (args.causal && key > query)) {
    return -INFINITY;
  }
  if (args.mask.array.data == nullptr) {
    return 0;
  }
  const int64_t offset = offset_in(args.mask, batch, head, query, key);
  if (args.mask.array.dtype == KR_BOOL) {
    return element<uint8_t>(args.mask.array, offset) != 0 ? 0 : -INFINITY;
  }
  return load_one<float>(args.mask.array, offset);
}

// In each round a lane scores one key, and the softmax so far is rescaled to the new peak.
GPU_KERNEL(block_threads) attend(GPU_ARGUMENTS(AttentionArgs) args) {
  GPU_SHARED float queries[warps][max_features];
  GPU_SHARED Tile tile;

  const int blocks_per_head = (args.queries + warps - 1) / warps;
  const auto block = static_cast<int>(block_index());
  const int batch = block / blocks_per_head / args.heads;
  const int head = block / blocks_per_head % args.heads;
  const int first_query = block % blocks_per_head * warps;
  // A warp past the end repeats the last query, to keep in step at the barriers.
  const int query = lesser_of(first_query + warp_index(), args.queries - 1);
  const int keys = args.causal ? lesser_of(first_query + warps, args.keys) : args.keys;

  for (int f = lane_index(); f < args.features; f += warp_size) {
    const int64_t offset = offset_in(args.query, batch, head, query, f);
    queries[warp_index()][f] = load_one<float>(args.query.array, offset) * args.scale;
  }

  float peak = -INFINITY;
  float total = 0;
  float sums[features_per_lane] = {};
  for (int first = 0; first < keys; first += warp_size) {
    const Share key(args.key, offset_in(args.key, batch, head / args.group, first, 0), keys - first,
                    args.features);
    const Share value(args.value, offset_in(args.value, batch, head / args.group, first, 0),
                      keys - first, args.value_features);
    const float bias = bias_of(args, batch, head, query, first + lane_index());

    key.spill(args.key, tile);
    float score = 0;
    for (int f = 0; f < args.features; ++f) {
      score += queries[warp_index()][f] * tile[lane_index()][f];
    }
    score = bias == -INFINITY ? bias : score + bias;

    const float new_peak =
        fold_lanes(fmax(peak, score), warp_size, [](float a, float b) { return fmax(a, b); });
    const float shift = new_peak == -INFINITY ? 0 : new_peak;
    const float weight = exp(score - shift);
    const float decay = exp(peak - shift);
    peak = new_peak;
    total = total * decay + fold_lanes(weight, warp_size, [](float a, float b) { return a + b; });

    value.spill(args.value, tile);
#pragma unroll
    for (int i = 0; i < features_per_lane; ++i) {
      if (i * warp_size < args.value_features) {
        sums[i] *= decay;
#pragma unroll 8
        for (int row = 0; row < warp_size; ++row) {
          sums[i] += shuffle(weight, row) * tile[row][lane_index() + i * warp_size];
        }
      }
    }
  }

  const int64_t line = (int64_t{batch} * args.heads + head) * args.queries + query;
#pragma unroll
  for (int i = 0; i < features_per_lane; ++i) {
    const int f = lane_index() + i * warp_size;
    if (f < args.value_features && query == first_query + warp_index()) {
      store_one(args.out, line * args.value_features + f, total == 0 ? 0 : sums[i] / total);
    }
  }
}

}  // namespace

Kernel<AttentionArgs> attention_kernel() { return attend; }

}  // namespace keyrail::gpu
