// Random bits. The aten plugin turns them into distributions.
#include "families.hpp"
#include "threads.hpp"

#include <keyrail/philox.hpp>

#include <cstring>

namespace keyrail::cpu {
namespace {

constexpr int64_t steps_per_block = 64;

void random_words(Call& call, const Tensor& out, int64_t count, int64_t seed, int64_t offset,
                  Device /*device*/) {
  auto* const words = out.data<int32_t>();
  const auto block_at = [seed, offset](int64_t i) {
    return philox::block(seed, static_cast<uint64_t>(offset) + i);
  };
  const int64_t whole = count / 4;
  parallel_for(call, whole, grain_for(steps_per_block), [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const philox::Block block = block_at(i);
      std::memcpy(words + 4 * i, block.words, sizeof(block));
    }
  });
  if (count % 4 != 0) {
    std::memcpy(words + 4 * whole, block_at(whole).words, count % 4 * sizeof(int32_t));
  }
}

}  // namespace

void add_random_kernels(const Kernels& kernels) { kernels.add(philox::schema, random_words); }

}  // namespace keyrail::cpu
