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

template <int width>
GPU_FUNCTION void add_scaled(Pack<float, width>& sums, Pack<float, width> terms, float factor) {
#pragma unroll
  for (int i = 0; i < width; ++i) {
    sums[i] += terms[i] * factor;
  }
}

// Each item of a pack belongs to one of the warp's queries.
template <int width>
class RunningSoftmax {
 public:
  using Each = Pack<float, width>;

  /// The weights of this lane's key. What was summed before is rescaled to the new peaks.
  GPU_FUNCTION Each weigh(const Each& scores) {
    Each weights;
#pragma unroll
    for (int q = 0; q < width; ++q) {
      const float peak = fold_lanes(fmax(peaks_[q], scores[q]), warp_size,
                                    [](float a, float b) { return fmax(a, b); });
      const float shift = peak == -INFINITY ? 0 : peak;
      const float decay = exp(peaks_[q] - shift);
      peaks_[q] = peak;
      weights[q] = exp(scores[q] - shift);
      totals_[q] = totals_[q] * decay + weights[q];
#pragma unroll
      for (Each& sums : sums_) {
        sums[q] *= decay;
      }
    }
    return weights;
  }

  GPU_FUNCTION void add(const Each (&weights)[warp_size], const Tile& values, int features) {
#pragma unroll
    for (int i = 0; i < features_per_lane; ++i) {
      if (i * warp_size < features) {
#pragma unroll 8
        for (int row = 0; row < warp_size; ++row) {
          add_scaled(sums_[i], weights[row], values[row][lane_index() + i * warp_size]);
        }
      }
    }
  }

  /// Writes the first `count` results, from offset `first` on.
  GPU_FUNCTION void store(const AttentionArgs& args, int64_t first, int count) const {
#pragma unroll
    for (int q = 0; q < width; ++q) {
      const float total = fold_lanes(totals_[q], warp_size, [](float a, float b) { return a + b; });
#pragma unroll
      for (int i = 0; i < features_per_lane; ++i) {
        if (const int f = lane_index() + i * warp_size; f < args.value_features && q < count) {
          store_one(args.out.array, first + q * args.out.strides[2] + f,
                    total == 0 ? 0 : sums_[i][q] / total);
        }
      }
    }
  }

 private:
  Each peaks_ = Each::of(-INFINITY);
  /// Of this lane's weights alone.
  Each totals_ = {};
  Each sums_[features_per_lane] = {};
};

// A warp has `width` queries. In each round a lane scores one key for all of them.
template <int width>
GPU_KERNEL(block_threads)
attend(GPU_ARGUMENTS(AttentionArgs) args) {
  using Each = Pack<float, width>;
  GPU_SHARED Each queries[warps][max_features];
  GPU_SHARED Each weights[warps][warp_size];
  GPU_SHARED Tile tile;

  constexpr int per_block = warps * width;
  const int blocks_per_head = (args.queries + per_block - 1) / per_block;
  const auto block = static_cast<int>(block_index());
  const int batch = block / blocks_per_head / args.heads;
  const int head = block / blocks_per_head % args.heads;
  const int first_of_block = block % blocks_per_head * per_block;
  const int first_query = first_of_block + warp_index() * width;
  const int keys = args.causal ? lesser_of(first_of_block + per_block, args.keys) : args.keys;
  // Past the end the last query is repeated, to keep in step at the barriers.
  const auto query = [&](int q) { return lesser_of(first_query + q, args.queries - 1); };

  for (int f = lane_index(); f < args.features; f += warp_size) {
#pragma unroll
    for (int q = 0; q < width; ++q) {
      const int64_t offset = offset_in(args.query, batch, head, query(q), f);
      queries[warp_index()][f][q] = load_one<float>(args.query.array, offset) * args.scale;
    }
  }

  RunningSoftmax<width> softmax;
  for (int first = 0; first < keys; first += warp_size) {
    const Share key(args.key, offset_in(args.key, batch, head / args.group, first, 0), keys - first,
                    args.features);
    const Share value(args.value, offset_in(args.value, batch, head / args.group, first, 0),
                      keys - first, args.value_features);
    Each biases;
#pragma unroll
    for (int q = 0; q < width; ++q) {
      biases[q] = bias_of(args, batch, head, query(q), first + lane_index());
    }

    key.spill(args.key, tile);
    Each scores = {};
#pragma unroll 8
    for (int f = 0; f < args.features; ++f) {
      add_scaled(scores, queries[warp_index()][f], tile[lane_index()][f]);
    }
    const auto biased = [](float score, float bias) {
      return bias == -INFINITY ? bias : score + bias;
    };
    weights[warp_index()][lane_index()] = softmax.weigh(each<float>(biased, scores, biases));

    value.spill(args.value, tile);
    softmax.add(weights[warp_index()], tile, args.value_features);
  }
  softmax.store(args, offset_in(args.out, batch, head, first_query, 0), args.queries - first_query);
}

}  // namespace

Variants<AttentionArgs> attention_kernels() { return {attend<1>, attend<4>, 4}; }

}  // namespace keyrail::gpu
