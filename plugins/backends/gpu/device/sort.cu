#include "device/sort.hpp"
#include "device/variants.cuh"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

// Both zeros are equal, and every NaN is last.
template <class N>
GPU_FUNCTION int64_t sort_key(N x) {
  if constexpr (is_integer<N>) {
    return x;
  } else {
    const auto magnitude = bits_as<int64_t>(fabs(static_cast<double>(x)));
    return is_nan(x) ? INT64_MAX : x < 0 ? -magnitude : magnitude;
  }
}

// Where an item goes as `count` items are merged, of which the first `run` are in order and so are
// the rest: to its place in its own run, plus the number in the other that go before it. Among
// equals those of the first run do, so the sort is stable.
template <class Index, class KeyAt>
GPU_FUNCTION Index merged_place(Index place, Index run, Index count, KeyAt key_at) {
  const int64_t key = key_at(place);
  const bool is_first = place < run;
  Index low = is_first ? run : 0;
  Index high = is_first ? count : run;
  while (low < high) {
    const Index middle = (low + high) / 2;
    if (is_first ? key_at(middle) < key : key_at(middle) <= key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return place + low - run;
}

GPU_FUNCTION void keep(const SortArgs& args, int64_t line, int64_t stretch, int64_t place,
                       SortItem item) {
  if (place < args.kept) {
    args.to[line * args.kept_length + stretch * args.kept + place] = item;
  }
}

// A thread holds one item throughout, and follows its place.
template <class N>
GPU_KERNEL(SortArgs::max_first_stretch)
sort_stretches(GPU_ARGUMENTS(SortArgs) args) {
  GPU_SHARED int64_t all_keys[SortArgs::max_first_stretch];
  const auto size = static_cast<int>(args.stretch);
  const int64_t stretches = (args.length + size - 1) / size;
  const int64_t line = thread_position() / size / stretches;
  const int64_t stretch = thread_position() / size % stretches;
  const auto count = static_cast<int>(lesser_of(args.stretch, args.length - stretch * size));
  int place = thread_index() % size;
  int64_t* const keys = all_keys + (thread_index() - place);

  SortItem item{0, stretch * size + place};
  const bool has_item = line < args.lines && place < count;
  if (has_item) {
    const int64_t key = sort_key(load_one<N>(args.in, line * args.length + item.position));
    item.key = args.descending ? ~key : key;
  }
  for (int run = 1; run < size; run *= 2) {
    keys[place] = item.key;
    sync_block();
    if (const int first = place & -(2 * run); has_item) {
      place = first + merged_place(place - first, run, lesser_of(2 * run, count - first),
                                   [&](int i) { return keys[first + i]; });
    }
    sync_block();
  }
  if (has_item) {
    keep(args, line, stretch, place, item);
  }
}

GPU_KERNEL(block_threads) merge(GPU_ARGUMENTS(SortArgs) args) {
  const int64_t line = thread_position() / args.length;
  if (line >= args.lines) {
    return;
  }
  const int64_t stretch = thread_position() % args.length / args.stretch;
  const int64_t place = thread_position() % args.length % args.stretch;
  const int64_t count = lesser_of(args.stretch, args.length - stretch * args.stretch);
  const SortItem* const items = args.from + (thread_position() - place);
  keep(args, line, stretch,
       merged_place(place, args.stretch / 2, count, [&](int64_t i) { return items[i].key; }),
       items[place]);
}

}  // namespace

Kernel<SortArgs> first_sort_kernel(kr_dtype dtype) {
  return for_number(dtype,
                    [](auto zero) -> Kernel<SortArgs> { return sort_stretches<decltype(zero)>; });
}

Kernel<SortArgs> merge_kernel() { return merge; }

}  // namespace keyrail::gpu
