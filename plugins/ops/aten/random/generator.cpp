#include "random/generator.hpp"

#include "declarations.hpp"
#include "devices/transfer.hpp"

#include <keyrail/philox.hpp>
#include <keyrail/plugin.hpp>

#include <atomic>
#include <mutex>

#include <pthread.h>
#include <sys/random.h>

namespace keyrail::aten {
namespace {

struct State {
  int64_t seed;
  int64_t offset;
};

int64_t blocks_for(int64_t words) { return words / 4 + (words % 4 != 0 ? 1 : 0); }

// ---- The process's generator ----

class SharedGenerator {
 public:
  static SharedGenerator& instance() {
    // Never destroyed: a call may outlive main().
    static auto* const generator = new SharedGenerator();
    return *generator;
  }

  /// Gives the state before it skips these blocks.
  State take(int64_t blocks) {
    const std::lock_guard lock(mutex_);
    const State before = state_;
    state_.offset = static_cast<int64_t>(static_cast<uint64_t>(state_.offset) + blocks);
    return before;
  }

  void set(State state) {
    const std::lock_guard lock(mutex_);
    state_ = state;
  }

 private:
  SharedGenerator() {
    if (getentropy(&state_.seed, sizeof(state_.seed)) != 0) {
      fail(ErrorKind::unavailable, "the system gave no entropy to seed random numbers with");
    }
    // A child must not inherit a lock that another thread holds.
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  std::mutex mutex_;
  State state_{};
};

void set_state(int64_t seed, int64_t offset) { SharedGenerator::instance().set({seed, offset}); }
void seed_with(int64_t seed) { set_state(seed, 0); }

std::tuple<int64_t, int64_t> get_state() {
  const State state = SharedGenerator::instance().take(0);
  return {state.seed, state.offset};
}

// ---- A caller's own ----

State take_from(const Tensor& state, int64_t blocks) {
  const kr_storage* storage = state.raw()->storage;
  if (state.dtype() != DType::int64 || state.numel() != 2 || !state.is_contiguous() ||
      !state.device().is_host() || storage == nullptr ||
      (storage->flags & KR_STORAGE_READ_ONLY) != 0) {
    fail(ErrorKind::type, "a generator is a writable, contiguous int64[2] on the host, which ",
         "holds a seed and an offset; got ", state);
  }
  auto* const numbers = state.data<int64_t>();
  return {numbers[0], std::atomic_ref(numbers[1]).fetch_add(blocks)};
}

State take_blocks(const Call& call, int64_t blocks) {
  for (size_t i = 0; i < call.args().size(); ++i) {
    if (call.args()[i].kind == KR_KIND_TENSOR &&
        std::string_view(call.op().arguments()[i]->type).starts_with("Generator")) {
      return take_from(call.arg<Tensor>(i), blocks);
    }
  }
  return SharedGenerator::instance().take(blocks);
}

// ---- Philox from primitives, with each word in an int64 ----

void philox_shape(Shapes& out, int64_t count, int64_t /*seed*/, int64_t /*offset*/,
                  Device /*device*/) {
  out.add({count}, DType::int32);
}

Tensor low_word(const Tensor& x) { return x & int64_t{UINT32_MAX}; }
Tensor high_word(const Tensor& x) { return low_word(div(x, int64_t{1} << 32, "floor")); }

Tensor philox_by_formula(int64_t count, int64_t seed, int64_t offset, Device device) {
  const Tensor positions = arange(blocks_for(count), DType::int64, device) + offset;
  const Tensor zero = zeros_like(positions);
  std::array words = {low_word(positions), high_word(positions), zero, zero};
  auto key0 = static_cast<uint32_t>(seed);
  auto key1 = static_cast<uint32_t>(static_cast<uint64_t>(seed) >> 32U);
  for (int round = 0; round < philox::rounds; ++round) {
    const Tensor first = words[0] * philox::multiplier0;
    const Tensor second = words[2] * philox::multiplier1;
    words = {high_word(second) ^ words[1] ^ key0, low_word(second),
             high_word(first) ^ words[3] ^ key1, low_word(first)};
    key0 += philox::key_step0;
    key1 += philox::key_step1;
  }
  return narrow(flatten(stack(words, 1)), 0, 0, count).to(DType::int32);
}

}  // namespace

Tensor random_words(const Call& call, int64_t count, Device device) {
  static const Operator op("rng::philox");
  const State state = take_blocks(call, device.has_data() ? blocks_for(count) : 0);
  return op.call(count, state.seed, state.offset, device);
}

void add_generator_operators(const Plugin& plugin) {
  plugin.add_operator(philox::schema, {.shape_rule = closure(philox_shape),
                                       .decomposition = closure(philox_by_formula)});
  plugin.add_operator("rng::get_state() -> (int seed, int offset)",
                      {.flags = KR_OP_RANDOM, .decomposition = closure(get_state)});
  plugin.add_operator("rng::set_state(int seed, int offset) -> ()",
                      {.flags = KR_OP_RANDOM, .decomposition = closure(set_state)});
}

void declare_generator(Declarations& ops) {
  ops.composite("manual_seed(int seed) -> ()", seed_with).random();
}

}  // namespace keyrail::aten
