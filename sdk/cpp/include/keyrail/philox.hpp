// The source of every random number: Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel
// random numbers: as easy as 1, 2, 3" (2011). It has no state, so any thread of any device can
// compute any block. This header includes nothing of Keyrail's, so that device code can use it.
#pragma once

#include <cstdint>

namespace keyrail::philox {

/// The operator that a backend may write a kernel for. Element `i` of its int32 result is word
/// `i % 4` of `block(seed, offset + i / 4)`.
inline constexpr const char* schema =
    "rng::philox(int count, int seed, int offset, Device device) -> Tensor";

inline constexpr int rounds = 10;
inline constexpr uint32_t multiplier0 = 0xD2511F53;
inline constexpr uint32_t multiplier1 = 0xCD9E8D57;
inline constexpr uint32_t key_step0 = 0x9E3779B9;
inline constexpr uint32_t key_step1 = 0xBB67AE85;

struct Block {
  uint32_t words[4];
};

/// The key is the seed, and the counter is the position followed by zeroes, low words first.
constexpr Block block(uint64_t seed, uint64_t position) {
  auto key0 = static_cast<uint32_t>(seed);
  auto key1 = static_cast<uint32_t>(seed >> 32U);
  Block state{{static_cast<uint32_t>(position), static_cast<uint32_t>(position >> 32U), 0, 0}};
  for (int round = 0; round < rounds; ++round) {
    const uint64_t first = uint64_t{multiplier0} * state.words[0];
    const uint64_t second = uint64_t{multiplier1} * state.words[2];
    state = {{static_cast<uint32_t>(second >> 32U) ^ state.words[1] ^ key0,
              static_cast<uint32_t>(second),
              static_cast<uint32_t>(first >> 32U) ^ state.words[3] ^ key1,
              static_cast<uint32_t>(first)}};
    key0 += key_step0;
    key1 += key_step1;
  }
  return state;
}

}  // namespace keyrail::philox
