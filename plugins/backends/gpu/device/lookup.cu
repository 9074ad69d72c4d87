#include "device/access.cuh"
#include "device/fault.cuh"
#include "device/lookup.hpp"
#include "device/walk.cuh"

namespace keyrail::gpu {
namespace {

// Negative for an index that is out of range.
GPU_FUNCTION int64_t offset_of(const LookupArgs& args, int64_t index) {
  const IndexRule& rule = args.rule;
  if (rule.kind == IndexKind::offset) {
    return index;
  }
  const bool wraps = index < 0 && rule.kind == IndexKind::signed_position;
  const int64_t position = wraps ? index + rule.size : index;
  if (position < 0 || position >= rule.size) {
    report(args.faults, FaultKind::index_out_of_range, index, rule.dim, rule.size);
    return -1;
  }
  return position * rule.stride;
}

// Calls `body(offset in other, offset in the table or a negative number)` for this thread.
template <class Body>
GPU_FUNCTION void look_up(const LookupArgs& args, Body body) {
  if (thread_position() < args.walk.count) {
    const auto at = locate<3>(args.walk, thread_position());
    const int64_t offset = offset_of(args, args.index[at.of[2]]);
    body(at.of[0], offset < 0 ? offset : at.of[1] + offset);
  }
}

template <class T, int width>
GPU_KERNEL(block_threads)
take(GPU_ARGUMENTS(LookupArgs) args) {
  using Moved = std::conditional_t<width == 1, T, Pack<uint32_t, vector_bytes / 4>>;
  look_up(args, [&](int64_t other, int64_t named) {
    Moved moved{};
    if (named >= 0) {
      moved = reinterpret_cast<Moved&>(element<T>(args.table, named));
    }
    reinterpret_cast<Moved&>(element<T>(args.other, other)) = moved;
  });
}

template <class T>
GPU_KERNEL(block_threads)
put(GPU_ARGUMENTS(LookupArgs) args) {
  look_up(args, [&](int64_t other, int64_t named) {
    if (named >= 0) {
      element<T>(args.table, named) = element<T>(args.other, other);
    }
  });
}

// Swaps the word around a narrow element. Buffers are whole words long, so it is always there.
template <class T>
GPU_FUNCTION void add_within_word(T* place, T term) {
  using Bits = std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>;
  const auto address = reinterpret_cast<uintptr_t>(place);
  auto* const word = reinterpret_cast<uint32_t*>(address & ~uintptr_t{3});
  const int shift = (address & 3U) * 8;
  uint32_t seen = *word;
  uint32_t expected = 0;
  do {
    expected = seen;
    const auto before = static_cast<Bits>(expected >> shift);
    const auto after = bits_as<Bits>(static_cast<T>(bits_as<T>(before) + term));
    seen =
        compare_and_swap(word, expected, expected ^ static_cast<uint32_t>(before ^ after) << shift);
  } while (seen != expected);
}

template <class T>
GPU_FUNCTION void add_element(const LookupArgs& args, int64_t other, int64_t named) {
  if constexpr (sizeof(T) < 4) {
    add_within_word(&element<T>(args.table, named), element<T>(args.other, other));
  } else {
    add_atomically(&element<T>(args.table, named), element<T>(args.other, other));
  }
}

GPU_KERNEL(block_threads) put_adding(GPU_ARGUMENTS(LookupArgs) args) {
  look_up(args, [&](int64_t other, int64_t named) {
    if (named < 0) {
      return;
    }
    switch (args.table.dtype) {
      case KR_FLOAT32:
        return add_element<float>(args, other, named);
      case KR_FLOAT64:
        return add_element<double>(args, other, named);
      case KR_FLOAT16:
        return add_element<Half>(args, other, named);
      case KR_BFLOAT16:
        return add_element<BFloat>(args, other, named);
      case KR_INT64:
        return add_element<int64_t>(args, other, named);
      case KR_INT32:
        return add_element<int32_t>(args, other, named);
      case KR_INT16:
        return add_element<uint16_t>(args, other, named);
      case KR_BOOL:
        return add_element<bool>(args, other, named);
      default:
        return add_element<uint8_t>(args, other, named);
    }
  });
}

GPU_KERNEL(block_threads) add_offsets(GPU_ARGUMENTS(LookupArgs) args) {
  look_up(args, [&](int64_t other, int64_t named) {
    int64_t& sum = element<int64_t>(args.other, other);
    sum = sum < 0 || named < 0 ? -1 : sum + named;
  });
}

template <class Pick>
auto for_size(size_t element_size, Pick pick) {
  switch (element_size) {
    case 1:
      return pick(uint8_t{});
    case 2:
      return pick(uint16_t{});
    case 4:
      return pick(uint32_t{});
    default:
      return pick(uint64_t{});
  }
}

}  // namespace

Variants<LookupArgs> take_kernels(size_t element_size) {
  return for_size(element_size, [](auto zero) {
    using T = decltype(zero);
    constexpr int width = vector_bytes / sizeof(T);
    return Variants<LookupArgs>{take<T, 1>, take<T, width>, width};
  });
}

Kernel<LookupArgs> put_kernel(size_t element_size) {
  return for_size(element_size,
                  [](auto zero) -> Kernel<LookupArgs> { return put<decltype(zero)>; });
}

Kernel<LookupArgs> put_adding_kernel() { return put_adding; }

Kernel<LookupArgs> offsets_kernel() { return add_offsets; }

}  // namespace keyrail::gpu
