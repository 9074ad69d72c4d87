// A team is the neighbouring threads of a block that work on one result. Its size is a power of
// two. Every thread of the block must call these functions, also one whose team has no work.
#pragma once

#include "device/access.cuh"

namespace keyrail::gpu {

GPU_FUNCTION int lane_index() { return thread_index() % warp_size; }

/// The `value` of another lane of the warp.
template <class T>
GPU_FUNCTION T shuffle(T value, int lane) {
  struct Words {
    uint32_t items[sizeof(T) / 4];
  };
  auto words = bits_as<Words>(value);
#pragma unroll
  for (uint32_t& word : words.items) {
    word = shuffle_word(word, lane);
  }
  return bits_as<T>(words);
}

/// For a team that is no larger than a warp.
template <class T, class Join>
GPU_FUNCTION T fold_lanes(T value, int team, Join join) {
  for (int distance = team / 2; distance > 0; distance /= 2) {
    value = join(value, shuffle(value, lane_index() ^ distance));
  }
  return value;
}

/// Gives each thread the fold of its team's values. `join` must be commutative.
template <class T, class Join>
GPU_FUNCTION T fold_team(T value, int team, Join join) {
  if (team <= warp_size) {
    return fold_lanes(value, team, join);
  }
  GPU_SHARED T by_warp[warp_size];
  const int warp = thread_index() / warp_size;
  const int warps = team / warp_size;
  value = fold_lanes(value, warp_size, join);
  if (lane_index() == 0) {
    by_warp[warp] = value;
  }
  sync_block();
  value = by_warp[(warp & -warps) + (lane_index() & (warps - 1))];
  sync_block();
  return fold_lanes(value, warps, join);
}

}  // namespace keyrail::gpu
