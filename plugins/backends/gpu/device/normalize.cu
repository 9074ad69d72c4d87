#include "device/normalize.hpp"
#include "device/team.cuh"
#include "device/variants.cuh"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

// One thread's share of a line.
template <class Access>
class Line {
 public:
  using N = typename Access::Number;

  GPU_FUNCTION explicit Line(const LineArgs& args)
      : args_(args),
        number_(block_index() * (block_size() / args.team) + thread_index() / args.team),
        member_(thread_index() % args.team),
        length_(number_ < args.lines ? args.length : 0) {
    const int64_t outer = args.stride == 1 ? number_ : number_ / args.stride;
    base_ = outer * args.length * args.stride * Access::width + (number_ - outer * args.stride);
#pragma unroll
    for (int i = 0; i < LineArgs::held; ++i) {
      if (position(i) < length_) {
        held_[i] = Access::fetch(args.in, offset(position(i)));
      }
    }
  }

  /// Joins `term(x)` over the whole line.
  template <class Term, class Join>
  GPU_FUNCTION N fold(N start, Term term, Join join) const {
    for_each([&](const auto& numbers, int64_t /*position*/) {
#pragma unroll
      for (int j = 0; j < Access::width; ++j) {
        start = join(start, term(numbers[j]));
      }
    });
    return fold_team(start, args_.team, join);
  }

  template <class Term>
  GPU_FUNCTION N sum(Term term) const {
    return fold(0, term, [](N a, N b) { return a + b; });
  }

  /// `formula` takes a pack, and the place in the line of its first element.
  template <class Formula>
  GPU_FUNCTION void write(Formula formula) const {
    for_each([&](const auto& numbers, int64_t position) {
      Access::store(args_.out, offset(position), formula(numbers, position * Access::width));
    });
  }

  /// Stores one number for the whole line.
  GPU_FUNCTION void note(const Array& array, N number) const {
    if (array.data != nullptr && member_ == 0 && number_ < args_.lines) {
      store_one(array, number_, number);
    }
  }

 private:
  GPU_FUNCTION int position(int i) const { return member_ + i * args_.team; }

  GPU_FUNCTION int64_t offset(int64_t position) const {
    return base_ + position * (Access::width == 1 ? args_.stride : Access::width);
  }

  template <class Body>
  GPU_FUNCTION void for_each(Body body) const {
#pragma unroll
    for (int i = 0; i < LineArgs::held; ++i) {
      if (position(i) < length_) {
        body(Access::decode(args_.in, held_[i]), position(i));
      }
    }
#pragma unroll 1
    for (int64_t rest = position(LineArgs::held); rest < length_; rest += args_.team) {
      body(load<Access>(args_.in, offset(rest)), rest);
    }
  }

  const LineArgs& args_;
  int64_t number_;
  int member_;
  int64_t length_;
  int64_t base_;
  typename Access::Raw held_[LineArgs::held] = {};
};

template <class Access>
GPU_KERNEL(LineArgs::max_team)
softmax_kernel(GPU_ARGUMENTS(LineArgs) args) {
  using N = typename Access::Number;
  const Line<Access> line(args);
  // A NaN that fmax passes over reaches every result through the sum.
  const N peak = line.fold(
      lowest<N>(), [](N x) { return x; }, [](N a, N b) { return fmax(a, b); });
  const N total = line.sum([&](N x) { return exp(x - peak); });
  if (args.logarithm) {
    const N shift = log(total);
    line.write([&](const auto& pack, int64_t /*place*/) {
      return each<N>([&](N x) { return x - peak - shift; }, pack);
    });
  } else {
    const N scale = 1 / total;
    line.write([&](const auto& pack, int64_t /*place*/) {
      return each<N>([&](N x) { return exp(x - peak) * scale; }, pack);
    });
  }
}

template <class Access>
GPU_KERNEL(LineArgs::max_team)
norm_kernel(GPU_ARGUMENTS(LineArgs) args) {
  using N = typename Access::Number;
  const Line<Access> line(args);
  const auto count = static_cast<N>(args.length * Access::width);
  const N mean = args.means.data != nullptr ? line.sum([](N x) { return x; }) / count : 0;
  const N variance = line.sum([&](N x) { return (x - mean) * (x - mean); }) / count;
  const N scale = rsqrt(variance + value_of<N>(args.epsilon));

  line.note(args.means, mean);
  line.note(args.inverse_deviations, scale);
  line.write([&](const auto& pack, int64_t place) {
    auto result = each<N>([&](N x) { return (x - mean) * scale; }, pack);
    if (args.weight.data != nullptr) {
      result = each<N>([](N x, N w) { return x * w; }, result, load<Access>(args.weight, place));
    }
    if (args.bias.data != nullptr) {
      result = each<N>([](N x, N b) { return x + b; }, result, load<Access>(args.bias, place));
    }
    return result;
  });
}

// Applies the terms of as many channels as `Channels` reads at once: one, or one for each element.
template <class Channels, class N, int width>
GPU_FUNCTION Pack<N, width> normalized(const BatchNormArgs& args, Pack<N, width> pack,
                                       int64_t channel) {
  const auto terms = [&](const Array& array, N if_none) {
    return array.data != nullptr ? load<Channels>(array, channel) : Channels::Numbers::of(if_none);
  };
  const auto mean = load<Channels>(args.mean, channel);
  const auto bias = terms(args.bias, 0);
  const auto scale = each<N>(
      [&](N variance, N weight) { return weight * rsqrt(variance + value_of<N>(args.epsilon)); },
      load<Channels>(args.variance, channel), terms(args.weight, 1));
#pragma unroll
  for (int j = 0; j < width; ++j) {
    const int c = j % Channels::width;
    pack[j] = (pack[j] - mean[c]) * scale[c] + bias[c];
  }
  return pack;
}

template <class Access>
GPU_KERNEL(block_threads)
batch_norm_kernel(GPU_ARGUMENTS(BatchNormArgs) args) {
  if (thread_position() >= args.walk.count) {
    return;
  }
  const auto at = locate<3>(args.walk, thread_position());
  const auto pack = load<Access>(args.in, at.of[1]);
  Access::store(args.out, at.of[0],
                Access::width == 1 || args.one_channel
                    ? normalized<typename Access::Single>(args, pack, at.of[2])
                    : normalized<Access>(args, pack, at.of[2]));
}

}  // namespace

Variants<LineArgs> softmax_kernels(kr_dtype dtype) {
  return real_variants_of(
      dtype, [](auto access) -> Kernel<LineArgs> { return softmax_kernel<decltype(access)>; });
}

Variants<LineArgs> norm_kernels(kr_dtype dtype) {
  return real_variants_of(
      dtype, [](auto access) -> Kernel<LineArgs> { return norm_kernel<decltype(access)>; });
}

Variants<BatchNormArgs> batch_norm_kernels(kr_dtype dtype) {
  return real_variants_of(dtype, [](auto access) -> Kernel<BatchNormArgs> {
    return batch_norm_kernel<decltype(access)>;
  });
}

}  // namespace keyrail::gpu
