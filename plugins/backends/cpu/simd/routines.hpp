// The vector routines, which are all for float32. Each is compiled for several instruction sets.
#pragma once

#include "engines/row.hpp"

namespace keyrail::cpu {

struct Moments {
  float mean;
  /// 1 / sqrt(variance + eps)
  float inverse_deviation;
};

struct Routines {
  /// "avx512", "avx2" or "baseline".
  const char* target;

  /// Keeps every bit, so it serves any elements of four bytes.
  RowFunction copy;
  RowFunction abs, neg, exp, expm1, log, log1p, sqrt, sin, cos, tanh, erf;
  RowFunction floor, ceil, round, trunc;
  RowFunction reciprocal, rsqrt, square, cube;
  RowFunction relu, sigmoid, silu, gelu, gelu_tanh, hardsigmoid, hardswish;
  RowFunction add, sub, mul, div, pow, maximum, minimum;
  /// Of (x, slope), of (x, low, high), and a + b * c of (a, b, c).
  RowFunction leaky_relu, clamp, add_product;
  /// These give bool.
  RowFunction equal, not_equal, less, less_equal;
  /// Of a bool and two floats.
  RowFunction where;
  /// These take only a step of 1.
  RowFunction from_float16, from_bfloat16, to_float16, to_bfloat16;

  /// Moves elements of four bytes: `to[row * to_step + column] = from[column * from_step + row]`.
  /// Gives the part of `extent` that it did, which is as much as whole vectors cover.
  Extent (*transpose)(void* to, int64_t to_step, const void* from, int64_t from_step,
                      Extent extent);

  Reducer sum, product, max, min;
  /// Not associative: its results are to be joined by `sum`.
  Reducer sum_of_squares;
  /// Along each row of a plain array, with the totals in float64. `out` may be `in`.
  void (*running_sums)(float* out, const float* in, Extent extent);

  /// In these four `out` may be `in`, `count` is at least 1, and `weight` and `bias` may be null.
  void (*softmax)(float* out, const float* in, int64_t count);
  void (*log_softmax)(float* out, const float* in, int64_t count);
  Moments (*layer_norm)(float* out, const float* in, int64_t count, const float* weight,
                        const float* bias, float eps);
  void (*rms_norm)(float* out, const float* in, int64_t count, const float* weight, float eps);
};

/// Those for the best instruction set that the processor has and KEYRAIL_CPU_TARGET allows.
const Routines& routines();

}  // namespace keyrail::cpu
