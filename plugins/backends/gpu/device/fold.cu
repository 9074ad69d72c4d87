#include "device/fold.hpp"
#include "device/team.cuh"
#include "device/variants.cuh"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

// A fold has a `State`. A thread makes one by `start` and has it `take` elements in the order of
// their positions. The threads' states are then joined in any order, and the result is stored.

template <class N>
struct Sum {
  using State = N;
  static GPU_FUNCTION N start() { return 0; }
  static GPU_FUNCTION N take(const FoldArgs& /*args*/, N state, N x, int64_t /*position*/) {
    return join(state, x);
  }
  static GPU_FUNCTION N join(N a, N b) { return wrapping(a) + wrapping(b); }
  static GPU_FUNCTION void store(const FoldArgs& args, int64_t offset, N total) {
    if constexpr (!is_integer<N>) {
      total /= static_cast<N>(args.divisor);
    }
    store_one(args.out, offset, total);
  }
};

template <class N>
struct Product : Sum<N> {
  static GPU_FUNCTION N start() { return 1; }
  static GPU_FUNCTION N take(const FoldArgs& /*args*/, N state, N x, int64_t /*position*/) {
    return join(state, x);
  }
  static GPU_FUNCTION N join(N a, N b) { return wrapping(a) * wrapping(b); }
};

// Turns the search for the least into one for the greatest. It is its own inverse.
template <class N>
GPU_FUNCTION N oriented(const FoldArgs& args, N x) {
  if constexpr (is_integer<N>) {
    return args.least ? ~x : x;
  } else {
    return args.least ? -x : x;
  }
}

template <class N>
struct Extreme {
  using State = N;
  static GPU_FUNCTION N start() { return lowest<N>(); }
  static GPU_FUNCTION N take(const FoldArgs& args, N state, N x, int64_t /*position*/) {
    return join(state, oriented(args, x));
  }
  static GPU_FUNCTION N join(N a, N b) { return greater_of(a, b); }
  static GPU_FUNCTION void store(const FoldArgs& args, int64_t offset, N extreme) {
    store_one(args.out, offset, oriented(args, extreme));
  }
};

template <class N>
struct Position {
  struct State {
    N value;
    int64_t position;
  };
  static GPU_FUNCTION State start() { return {lowest<N>(), INT64_MAX}; }
  static GPU_FUNCTION State take(const FoldArgs& args, State state, N x, int64_t position) {
    x = oriented(args, x);
    return x <= state.value || is_nan(state.value) ? state : State{x, position};
  }
  static GPU_FUNCTION State join(State a, State b) {
    const bool a_holds = a.value >= b.value || is_nan(a.value);
    const bool b_holds = b.value >= a.value || is_nan(b.value);
    return b_holds && (!a_holds || b.position < a.position) ? b : a;
  }
  static GPU_FUNCTION void store(const FoldArgs& args, int64_t offset, State best) {
    // No element has been taken if all are the lowest.
    element<int64_t>(args.out, offset) = best.position == INT64_MAX ? 0 : best.position;
  }
};

// Folds every `team`th position of this block's part, from the one numbered `member`.
template <class Op, class Access>
GPU_FUNCTION void gather(const FoldArgs& args, int64_t base, int member,
                         typename Op::State (&states)[Access::width]) {
  constexpr int in_flight = 4;
  const int64_t begin = block_part() * args.part_length;
  const int64_t end = lesser_of(begin + args.part_length, args.folded.count);
  const auto take = [&](const typename Access::Raw& raw, int64_t position) {
    const auto numbers = Access::decode(args.in, raw);
#pragma unroll
    for (int j = 0; j < Access::width; ++j) {
      states[j] = Op::take(args, states[j], numbers[j], position);
    }
  };
  const auto offset_at = [&](int64_t position) {
    return base + locate<1>(args.folded, position).of[0];
  };

  int64_t first = begin + member;
  const bool is_even = args.folded.rank == 1 && args.folded.table == nullptr;
  for (; first + (in_flight - 1) * args.team < end; first += in_flight * args.team) {
    int64_t offsets[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      offsets[i] = base + (first + i * args.team) * args.folded.strides[0][0];
    }
    if (!is_even) {
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        offsets[i] = offset_at(first + i * args.team);
      }
    }
    typename Access::Raw raws[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      raws[i] = Access::fetch(args.in, offsets[i]);
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      take(raws[i], first + i * args.team);
    }
  }
#pragma unroll 1
  for (; first < end; first += args.team) {
    take(Access::fetch(args.in, offset_at(first)), first);
  }
}

// For teams whose members are `teams` threads apart. Member 0 gets the result.
template <class Op, class State>
GPU_FUNCTION State fold_interleaved(State state, int teams) {
  GPU_SHARED State states[block_threads];
  for (int half = block_threads / 2; half >= teams; half /= 2) {
    states[thread_index()] = state;
    sync_block();
    if (thread_index() < half) {
      state = Op::join(state, states[thread_index() + half]);
    }
    sync_block();
  }
  return state;
}

template <class Op, class State>
GPU_FUNCTION void deliver(const FoldArgs& args, int64_t result, int64_t offset, State state) {
  static_assert(sizeof(State) <= FoldArgs::partial_bytes);
  if (args.partials == nullptr) {
    Op::store(args, offset, state);
  } else {
    static_cast<State*>(args.partials)[result * args.parts + block_part()] = state;
  }
}

// Turns the number of a vector along `folded` into that of its element `j`.
template <int width, class State>
GPU_FUNCTION State of_element(State state, int j) {
  if constexpr (std::is_class_v<State>) {
    state.position = state.position == INT64_MAX ? INT64_MAX : state.position * width + j;
  }
  return state;
}

template <class Op, class Access>
GPU_KERNEL(block_threads)
fold_kernel(GPU_ARGUMENTS(FoldArgs) args) {
  using State = typename Op::State;
  constexpr int width = Access::width;
  const int teams = block_threads / args.team;
  const int member = args.across ? thread_index() / teams : thread_index() % args.team;
  const int64_t position =
      block_index() * teams + (args.across ? thread_index() % teams : thread_index() / args.team);
  const bool has_work = position < args.kept.count;

  State states[width];
#pragma unroll
  for (State& state : states) {
    state = Op::start();
  }
  Offsets<2> at;
  if (has_work) {
    at = locate<2>(args.kept, position);
    gather<Op, Access>(args, at.of[0], member, states);
  }

  if (args.across) {
#pragma unroll
    for (int j = 0; j < width; ++j) {
      const State state = fold_interleaved<Op>(states[j], teams);
      if (has_work && member == 0) {
        deliver<Op>(args, position * width + j, at.of[1] + j * args.out_step, state);
      }
    }
    return;
  }
  State state = of_element<width>(states[0], 0);
#pragma unroll
  for (int j = 1; j < width; ++j) {
    state = Op::join(state, of_element<width>(states[j], j));
  }
  state = fold_team(state, args.team, [](State a, State b) { return Op::join(a, b); });
  if (has_work && member == 0) {
    deliver<Op>(args, position, at.of[1], state);
  }
}

template <class Op>
GPU_KERNEL(block_threads)
finish_kernel(GPU_ARGUMENTS(FoldArgs) args) {
  using State = typename Op::State;
  const int64_t result = block_index() * (block_threads / args.team) + thread_index() / args.team;
  const int member = thread_index() % args.team;
  const bool has_work = result < args.kept.count;

  State state = Op::start();
  for (int part = member; has_work && part < args.parts; part += args.team) {
    state = Op::join(state, static_cast<const State*>(args.partials)[result * args.parts + part]);
  }
  state = fold_team(state, args.team, [](State a, State b) { return Op::join(a, b); });
  if (has_work && member == 0) {
    Op::store(args, locate<2>(args.kept, result).of[1], state);
  }
}

template <template <class> class Op, class... Vectored>
FoldKernels kernels_of(kr_dtype dtype) {
  const auto fold = [](auto access) -> Kernel<FoldArgs> {
    using Access = decltype(access);
    return fold_kernel<Op<typename Access::Number>, Access>;
  };
  const auto finish = [](auto zero) -> Kernel<FoldArgs> {
    return finish_kernel<Op<decltype(zero)>>;
  };
  return {variants_of<Vectored...>(dtype, fold), for_number(dtype, finish)};
}

}  // namespace

FoldKernels fold_kernels(Fold fold, kr_dtype dtype) {
  switch (fold) {
    case Fold::sum:
      return kernels_of<Sum, float, Half, BFloat>(dtype);
    case Fold::product:
      return kernels_of<Product, float>(dtype);
    case Fold::extreme:
      return kernels_of<Extreme, float, Half, BFloat>(dtype);
    default:
      return kernels_of<Position, float>(dtype);
  }
}

}  // namespace keyrail::gpu
