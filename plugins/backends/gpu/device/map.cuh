#pragma once

#include "device/map.hpp"
#include "device/variants.cuh"
#include "device/walk.cuh"

namespace keyrail::gpu {

template <class Access>
struct Fetched {
  typename Access::Raw raw;

  GPU_FUNCTION void fetch(const MapInput& input, int64_t offset) {
    if (input.array.data == nullptr) {
      return;
    }
    if constexpr (Access::width > 1) {
      if (!input.is_packed) {
        raw = Access::fetch_spaced(input.array, offset, input.step);
        return;
      }
    }
    raw = Access::fetch(input.array, offset);
  }

  GPU_FUNCTION typename Access::Numbers numbers(const MapInput& input) const {
    if (input.array.data == nullptr) {
      return Access::Numbers::of(value_of<typename Access::Number>(input.number));
    }
    return Access::decode(input.array, raw);
  }
};

/// The inputs at one position. The first may be of another type than the others.
template <int arity, class First, class Other>
struct MapStep {
  int64_t out_offset;
  Fetched<First> first;
  Fetched<Other> others[arity];

  GPU_FUNCTION void fetch(const MapArgs& args, int64_t position) {
    const auto at = locate<arity + 1>(args.walk, position);
    out_offset = at.of[0];
    first.fetch(args.inputs[0], at.of[1]);
#pragma unroll
    for (int i = 1; i < arity; ++i) {
      others[i].fetch(args.inputs[i], at.of[i + 1]);
    }
  }

  template <class Formula>
  GPU_FUNCTION auto apply(const MapArgs& args) const {
    const auto x = first.numbers(args.inputs[0]);
    if constexpr (arity == 1) {
      return Formula::apply(args, x);
    } else if constexpr (arity == 2) {
      return Formula::apply(args, x, others[1].numbers(args.inputs[1]));
    } else {
      return Formula::apply(args, x, others[1].numbers(args.inputs[1]),
                            others[2].numbers(args.inputs[2]));
    }
  }
};

/// A formula has an `arity`, and an `apply` from that many packs of numbers to one.
template <class Formula, class Out, class First = Out, class Other = First>
GPU_KERNEL(block_threads)
map_kernel(GPU_ARGUMENTS(MapArgs) args) {
  static_assert(MapArgs::steps == 2);
  const int64_t position = block_index() * (block_threads * MapArgs::steps) + thread_index();
  if (position >= args.walk.count) {
    return;
  }
  bool has_next = position + block_threads < args.walk.count;
  MapStep<Formula::arity, First, Other> step{};
  MapStep<Formula::arity, First, Other> next{};
  step.fetch(args, position);
  if (has_next) {
    next.fetch(args, position + block_threads);
  }

  // Not unrolled, so that the formulas are compiled once.
#pragma unroll 1
  for (;; step = next, has_next = false) {
    Out::store(args.out, step.out_offset, step.template apply<Formula>(args));
    if (!has_next) {
      return;
    }
  }
}

}  // namespace keyrail::gpu
