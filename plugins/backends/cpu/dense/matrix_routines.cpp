// Highway includes this file again for each instruction set, as it does simd/routines.cpp.
#include "dense/matrix_routines.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include "simd/routines.hpp"
#include "simd/targets.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dense/matrix_routines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
#include "simd/lanes-inl.hpp"
#include "simd/math-inl.hpp"
#include "dense/activation-inl.hpp"
#include "dense/products-inl.hpp"
#include "dense/attention-inl.hpp"
#include "dense/cells-inl.hpp"
// clang-format on

namespace keyrail::cpu::HWY_NAMESPACE {

inline constexpr MatrixRoutines matrix_table{.lanes = dense::vector_length,
                                             .panel_width = dense::panel_width,
                                             .widest_tile = dense::widest_tile,
                                             .multiply_by_panels = dense::multiply_by_panels,
                                             .multiply_by_columns = dense::multiply_by_columns,
                                             .pack_panel = dense::pack_panel,
                                             .queries_within = dense::queries_within,
                                             .attend = dense::attend,
                                             .lstm_step = dense::lstm_step,
                                             .gru_step = dense::gru_step};

}  // namespace keyrail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace keyrail::cpu {

const MatrixRoutines& matrix_routines() {
  static const MatrixRoutines* const chosen = [] {
    [[maybe_unused]] const std::string_view target = routines().target;
#if HWY_TARGETS & HWY_AVX3
    if (target == "avx512") {
      return &N_AVX3::matrix_table;
    }
#endif
#if HWY_TARGETS & HWY_AVX2
    if (target == "avx2") {
      return &N_AVX2::matrix_table;
    }
#endif
    return &HWY_STATIC_DISPATCH(matrix_table);
  }();
  return *chosen;
}

}  // namespace keyrail::cpu

#endif
