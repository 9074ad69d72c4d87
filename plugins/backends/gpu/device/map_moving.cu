#include "device/map.cuh"

namespace keyrail::gpu {
namespace {

struct Identity {
  static constexpr int arity = 1;

  template <class Numbers>
  static GPU_FUNCTION Numbers apply(const MapArgs& /*args*/, const Numbers& x) {
    return x;
  }
};

struct Where {
  static constexpr int arity = 3;

  template <class Truth, class N, int width>
  static GPU_FUNCTION Pack<N, width> apply(const MapArgs& /*args*/,
                                           const Pack<Truth, width>& truths,
                                           const Pack<N, width>& left,
                                           const Pack<N, width>& right) {
    return each<N>([](Truth truth, N a, N b) { return truth != 0 ? a : b; }, truths, left, right);
  }
};

// C++ leaves this cast undefined out of range. The result there is the cpu plugin's.
template <class N>
GPU_FUNCTION int64_t truncated(N x) {
  if constexpr (is_integer<N>) {
    return x;
  } else {
    return x >= N(-0x1p63) && x < N(0x1p63) ? static_cast<int64_t>(x) : INT64_MIN;
  }
}

// Writes a number as any dtype.
struct Casting {
  template <class N>
  static GPU_FUNCTION void store(const Array& array, int64_t offset, Pack<N, 1> numbers) {
    const N x = numbers[0];
    if (array.dtype == KR_BOOL) {
      element<bool>(array, offset) = x != 0;
    } else if (array.dtype <= KR_INT64) {
      store_one(array, offset, truncated(x));
    } else if (array.dtype == KR_FLOAT64) {
      store_one(array, offset, static_cast<double>(x));
    } else {
      store_one(array, offset, static_cast<float>(x));
    }
  }
};

template <class To, class From>
void offer_vectors(Variants<MapArgs>& variants, kr_dtype to, kr_dtype from) {
  constexpr int width = Vectors<float>::width;
  if (to == dtype_number<To>() && from == dtype_number<From>()) {
    variants.vectors = map_kernel<Identity, Vectors<To, width>, Vectors<From, width>>;
    variants.width = width;
  }
}

}  // namespace

Variants<MapArgs> move_kernels(kr_dtype dtype) {
  const auto pick = [](auto access) -> Kernel<MapArgs> {
    return map_kernel<Identity, decltype(access)>;
  };
  return with_vectors<uint8_t, int16_t, int32_t, int64_t>(pick(Singles<int64_t>{}), dtype, pick);
}

Variants<MapArgs> where_kernels(kr_dtype dtype) {
  const auto pick = [](auto access) -> Kernel<MapArgs> {
    using Access = decltype(access);
    return map_kernel<Where, Access, Vectors<uint8_t, Access::width>, Access>;
  };
  return with_vectors<int16_t, int32_t, int64_t>(pick(Singles<int64_t>{}), dtype, pick);
}

Variants<MapArgs> cast_kernels(kr_dtype to, kr_dtype from) {
  Variants<MapArgs> variants{for_number(from, [](auto zero) -> Kernel<MapArgs> {
    return map_kernel<Identity, Casting, Singles<decltype(zero)>>;
  })};
  offer_vectors<float, Half>(variants, to, from);
  offer_vectors<float, BFloat>(variants, to, from);
  offer_vectors<Half, float>(variants, to, from);
  offer_vectors<BFloat, float>(variants, to, from);
  return variants;
}

}  // namespace keyrail::gpu
