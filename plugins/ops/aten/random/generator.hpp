// Where random bits come from. A generator is a seed and an offset into that seed's Philox blocks.
#pragma once

#include <keyrail/call.hpp>

namespace keyrail {
class Plugin;
}  // namespace keyrail

namespace keyrail::aten {

/// `count` random int32 from the call's `Generator?` argument, or else from the process's.
Tensor random_words(const Call& call, int64_t count, Device device);

/// Adds the namespace `rng`.
void add_generator_operators(const Plugin& plugin);

}  // namespace keyrail::aten
