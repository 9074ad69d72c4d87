// Highway includes this file again for each instruction set, and with it the -inl.hpp files, which
// therefore have no include guards. They are one translation unit because parsing the intrinsics
// takes longer than compiling any of them.
#include "simd/routines.hpp"

#include <keyrail/error.hpp>
#include <keyrail/half.hpp>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <utility>

#include "simd/targets.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
#include "simd/lanes-inl.hpp"
#include "simd/math-inl.hpp"
#include "simd/pointwise-inl.hpp"
#include "simd/halves-inl.hpp"
#include "simd/transpose-inl.hpp"
#include "simd/folds-inl.hpp"
#include "simd/normalize-inl.hpp"
// clang-format on

namespace keyrail::cpu::HWY_NAMESPACE {

inline Routines make_routines(const char* target) {
  Routines routines{};
  routines.target = target;
  add_pointwise(routines);
  add_halves(routines);
  routines.transpose = transpose;
  add_folds(routines);
  add_normalizers(routines);
  return routines;
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace keyrail::cpu {
namespace {

std::string_view best_allowed_target() {
  const char* const setting = api().setting("KEYRAIL_CPU_TARGET");
  const std::string_view name = setting != nullptr ? setting : "avx512";
  if (name != "avx512" && name != "avx2" && name != "baseline") {
    warn("ignoring KEYRAIL_CPU_TARGET=", printable(name), ": expected avx512, avx2 or baseline");
    return "avx512";
  }
  return name;
}

// Highway's own dispatch would do this, but it lives in libhwy, which calibrates a timer for 5 ms
// as it loads.
Routines choose_routines() {
  [[maybe_unused]] const std::string_view allowed = best_allowed_target();
#if HWY_ARCH_X86_64
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
#if HWY_TARGETS & HWY_AVX3
  if (has_avx512 && allowed == "avx512") {
    return N_AVX3::make_routines("avx512");
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (has_avx2 && allowed != "baseline") {
    return N_AVX2::make_routines("avx2");
  }
#endif
#endif
  return HWY_STATIC_DISPATCH(make_routines)("baseline");
}

}  // namespace

const Routines& routines() {
  static const Routines chosen = choose_routines();
  return chosen;
}

}  // namespace keyrail::cpu

#endif
