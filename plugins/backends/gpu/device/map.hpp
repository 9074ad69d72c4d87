// Pointwise kernels. One kernel serves a family of functions and chooses among them as it runs,
// which costs a branch that every thread takes alike.
#pragma once

#include "device/fault.hpp"
#include "device/kernel.hpp"
#include "device/walk.hpp"

namespace keyrail::gpu {

enum class Function {
  // unary_kernels. Integers have only the first three.
  abs,
  neg,
  bitwise_not,
  floor,
  ceil,
  round,
  trunc,
  exp,
  expm1,
  log,
  log1p,
  sqrt,
  rsqrt,
  reciprocal,
  square,
  cube,
  tanh,
  erf,
  sigmoid,
  silu,
  gelu,
  gelu_tanh,
  hardsigmoid,
  hardswish,
  leaky_relu,  // by the slope in parameter 0
  clamp,       // between the two parameters

  // arithmetic_kernels
  add,  // the second input times parameter 0
  mul,
  div,
  maximum,
  minimum,
  bitwise_and,
  bitwise_or,
  bitwise_xor,

  // comparison_kernels
  eq,
  ne,
  lt,
  le,
  gt,
  ge,

  // costly_kernels
  sin,
  cos,
  atan2,
  pow,
  div_trunc,
  div_floor,
  fmod,
  remainder,
};

struct MapInput {
  /// With no data, the input is `number`.
  Array array;
  Constant number;
  /// Between the elements of a vector.
  int64_t step;
  /// Whether one aligned load reads a vector.
  bool is_packed;
};

struct MapArgs {
  static constexpr int max_inputs = 3;
  /// How many positions each thread takes.
  static constexpr int steps = 2;

  Array out;
  MapInput inputs[max_inputs];
  Function function;
  Constant parameters[2];
  FaultSink faults;
  /// Over the result and then the inputs.
  Walk walk;
};

Variants<MapArgs> unary_kernels(kr_dtype dtype);
Variants<MapArgs> arithmetic_kernels(kr_dtype dtype);
Variants<MapArgs> comparison_kernels(kr_dtype dtype);
/// Functions that need so many registers that they would slow the others.
Variants<MapArgs> costly_kernels(kr_dtype dtype);

/// These two only move bits: `dtype` is uint8, int16, int32 or int64.
Variants<MapArgs> move_kernels(kr_dtype dtype);
Variants<MapArgs> where_kernels(kr_dtype dtype);

Variants<MapArgs> cast_kernels(kr_dtype to, kr_dtype from);

}  // namespace keyrail::gpu
