// Highway includes this file again for each instruction set, and with it the -inl.hpp files.
#include "convolution/routines.hpp"

#include <hwy/detect_compiler_arch.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <utility>

#include "simd/routines.hpp"
#include "simd/targets.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "convolution/routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
#include "simd/lanes-inl.hpp"
#include "simd/math-inl.hpp"
#include "dense/activation-inl.hpp"
#include "convolution/finish-inl.hpp"
#include "convolution/direct-inl.hpp"
#include "convolution/winograd-inl.hpp"
#include "convolution/pooling-inl.hpp"
// clang-format on

namespace keyrail::cpu::HWY_NAMESPACE::convolution {

inline constexpr ConvolutionRoutines table = {.lanes = vector_length,
                                              .panel_width = panel_width,
                                              .pack_panel = pack_panel,
                                              .convolve = convolve<false>,
                                              .convolve_depthwise = convolve<true>,
                                              .transform_inputs = transform_inputs,
                                              .convolve_transformed = convolve_transformed,
                                              .pool_maximum = pool<true>,
                                              .pool_average = pool<false>,
                                              .maximum_of_taps = maximum_of_taps};

}  // namespace keyrail::cpu::HWY_NAMESPACE::convolution
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace keyrail::cpu {

const ConvolutionRoutines& convolution_routines() {
  [[maybe_unused]] const std::string_view target = routines().target;
#if HWY_TARGETS & HWY_AVX3
  if (target == "avx512") {
    return N_AVX3::convolution::table;
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (target == "avx2") {
    return N_AVX2::convolution::table;
  }
#endif
  return HWY_STATIC_DISPATCH(convolution::table);
}

}  // namespace keyrail::cpu

#endif
