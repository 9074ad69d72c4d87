#include <numeric>

#include "dialect.cuh"
#include "support/checks.hpp"

using namespace kr::gpu;

namespace {

constexpr int threads = 128;

struct Args {
  int64_t* out;
  bool is_careful;
};

Ints results_of(void (*kernel)(const Args&), bool is_careful, int warp_size = 32) {
  Ints results(threads, -1);
  const Args args{results.data(), is_careful};
  emulated::run(reinterpret_cast<const void*>(kernel), {1, 1, threads}, &args, warp_size);
  return results;
}

GPU_KERNEL(threads) reverse(GPU_ARGUMENTS(Args) args) {
  GPU_SHARED int held[threads];
  held[thread_index()] = -1;
  sync_block();
  held[thread_index()] = thread_index();
  if (args.is_careful) {
    sync_block();
  }
  args.out[thread_index()] = held[threads - 1 - thread_index()];
}

GPU_KERNEL(threads) read_lane_five(GPU_ARGUMENTS(Args) args) {
  if (args.is_careful || thread_index() != 70) {
    args.out[thread_index()] = shuffle_word(thread_index(), 5);
  }
}

}  // namespace

TEST_CASE("the emulator gives a wrong answer where a barrier is missing") {
  Ints reversed(threads);
  std::iota(reversed.rbegin(), reversed.rend(), 0);

  CHECK(results_of(reverse, true) == reversed);
  CHECK(results_of(reverse, false) != reversed);
}

TEST_CASE("an emulated shuffle stays within its warp, and needs every lane") {
  CHECK(error_of([] { results_of(read_lane_five, false); }) == Contains("did not all meet"));

  CHECK(results_of(read_lane_five, true, 32)[100] == 101);
  CHECK(results_of(read_lane_five, true, 64)[100] == 69);
}
