// Picks the instances of a kernel for a dtype, on the host. See Note [Access].
#pragma once

#include "device/access.cuh"

namespace keyrail::gpu {

template <class T>
constexpr kr_dtype dtype_number() {
  if constexpr (is_integer<T>) {
    constexpr auto byte = std::is_same_v<T, bool> ? KR_BOOL : KR_UINT8;
    return sizeof(T) == 8 ? KR_INT64 : sizeof(T) == 4 ? KR_INT32 : sizeof(T) == 2 ? KR_INT16 : byte;
  } else {
    constexpr auto half = std::is_same_v<T, Half> ? KR_FLOAT16 : KR_BFLOAT16;
    return sizeof(T) == 8 ? KR_FLOAT64 : sizeof(T) == 4 ? KR_FLOAT32 : half;
  }
}

/// `pick(Number{})`, for the floating type that a floating dtype is computed in.
template <class Pick>
auto for_real(kr_dtype dtype, Pick pick) {
  return dtype == KR_FLOAT64 ? pick(double{}) : pick(float{});
}

/// The same for any dtype.
template <class Pick>
auto for_number(kr_dtype dtype, Pick pick) {
  return dtype <= KR_INT64 || dtype == KR_BOOL ? pick(int64_t{}) : for_real(dtype, pick);
}

/// Adds `pick(Vectors<T>{})` to `singles`, if the dtype is that of one of `T`.
template <class... T, class Args, class Pick>
Variants<Args> with_vectors(Kernel<Args> singles, kr_dtype dtype, Pick pick) {
  Variants<Args> variants{singles};
  ((variants = dtype == dtype_number<T>()
                   ? Variants<Args>{singles, pick(Vectors<T>{}), Vectors<T>::width}
                   : variants),
   ...);
  return variants;
}

/// `pick` gives the kernel for an access. There are vectors for the dtypes of `T`.
template <class... T, class Pick>
auto variants_of(kr_dtype dtype, Pick pick) {
  const auto singles = [&](auto zero) { return pick(Singles<decltype(zero)>{}); };
  return with_vectors<T...>(for_number(dtype, singles), dtype, pick);
}

/// For a kernel that takes only floating dtypes.
template <class Pick>
auto real_variants_of(kr_dtype dtype, Pick pick) {
  const auto singles = [&](auto zero) { return pick(Singles<decltype(zero)>{}); };
  return with_vectors<float, Half, BFloat>(for_real(dtype, singles), dtype, pick);
}

}  // namespace keyrail::gpu
