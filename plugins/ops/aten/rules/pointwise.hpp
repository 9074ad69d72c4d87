// Broadcasting, type promotion and the result's layout, for every pointwise operator.
#pragma once

#include "rules/promotion.hpp"

#include <keyrail/call.hpp>

namespace keyrail::aten {

/// How one pointwise operator differs from the rest.
struct Pointwise {
  /// The dtypes that it computes in.
  kr_dtype_set dtypes = KR_REAL_DTYPES;
  /// Whether bools and integers are computed in the default float dtype.
  bool converts_to_float = false;
  bool gives_bool = false;
  /// Whether the first operand is a bool that takes no part in promotion.
  bool has_condition = false;
  /// How many leading arguments broadcast and promote. 0 stands for those that are tensors.
  uint32_t operands = 0;
  /// Checks the other arguments, given the dtype of the computation.
  void (*check)(const Call& call, DType dtype) = nullptr;
};

inline constexpr kr_dtype_set numeric_dtypes = integer_dtypes | floating_dtypes;

inline constexpr Pointwise on_numbers{.dtypes = numeric_dtypes};
inline constexpr Pointwise on_floats{.dtypes = floating_dtypes};
inline constexpr Pointwise on_bits{.dtypes = integer_dtypes | dtype_set({DType::boolean})};
inline constexpr Pointwise as_floats{.dtypes = floating_dtypes, .converts_to_float = true};
inline constexpr Pointwise predicate{.gives_bool = true};

/// For an operator that adds a case of its own to the shared rule and adapter.
void pointwise_shape(Shapes& out, const Pointwise& rule);
Results adapt_pointwise(const Call& call, const Pointwise& rule);

struct PointwiseClosures {
  kr_closure shape_rule;
  kr_closure adapter;
  kr_closure decomposition;
};

/// `formula` is empty for a primitive.
PointwiseClosures pointwise_closures(const Pointwise& rule, kr_closure formula);

}  // namespace keyrail::aten
