// What the host and the kernels must agree on. This file is both C++ and OpenCL C.
#ifndef KEYRAIL_OPENCL_SHARED_H
#define KEYRAIL_OPENCL_SHARED_H

#ifdef __cplusplus
#include <cstdint>
namespace keyrail::opencl {
#else
typedef int int32_t;
typedef long int64_t;
#endif

enum { WALK_RANK = 8, WALK_OPERANDS = 4 };

/// Turns the number of a work-item into an offset, in elements, for each operand. Dimension 0 is
/// the innermost.
struct Walk {
  int64_t count;
  int64_t rank;
  int64_t starts[WALK_OPERANDS];
  int64_t sizes[WALK_RANK];
  int64_t strides[WALK_RANK][WALK_OPERANDS];
};

/// Where the elements of a batch of matrices lie.
struct Matrices {
  int64_t offset;
  int64_t batch_stride;
  int64_t row_stride;
  int64_t column_stride;
};

/// A spatial dimension of a pooling's input, and of its window.
struct Axis {
  int64_t size;
  int64_t stride;
  int64_t taps;
  int64_t padding;
  int64_t dilation;
};

/// The three spatial dimensions of a convolution's input. Its elements count as `spreads` apart,
/// with zeros between, which makes a transposed convolution an ordinary one.
struct Volume {
  int64_t sizes[3];
  int64_t strides[3];
  int64_t spreads[3];
};

enum FaultKind { FAULT_NONE, FAULT_INDEX, FAULT_DIVISION };

/// A kernel cannot fail. It skips a bad element and leaves this record for its stream's next wait.
struct Fault {
  int32_t kind;
  int32_t dim;
  int64_t index;
  int64_t size;
  /// The host's address of the operator's name.
  int64_t op;
};

/// The side of the square of results that a work-item of `matmul` computes.
enum { TILE = 8 };

/// How many elements a work-item of `fold` or `scan` takes.
enum { STRETCH = 64 };

enum Fold { FOLD_SUM, FOLD_PRODUCT, FOLD_MAX, FOLD_MIN };

enum Function {
  MAP_COPY,
  MAP_RANGE,
  MAP_WHERE,

  MAP_ABS,
  MAP_NEG,
  MAP_FLOOR,
  MAP_CEIL,
  MAP_ROUND,
  MAP_TRUNC,
  MAP_EXP,
  MAP_EXPM1,
  MAP_LOG,
  MAP_LOG1P,
  MAP_SQRT,
  MAP_SIN,
  MAP_COS,
  MAP_TANH,
  MAP_ERF,

  MAP_ADD,
  MAP_SUB,
  MAP_MUL,
  MAP_DIV,
  MAP_DIV_TRUNC,
  MAP_DIV_FLOOR,
  MAP_REMAINDER,
  MAP_FMOD,
  MAP_POW,
  MAP_ATAN2,
  MAP_MAXIMUM,
  MAP_MINIMUM,
  MAP_AND,
  MAP_OR,
  MAP_XOR,

  MAP_EQ,
  MAP_NE,
  MAP_LT,
  MAP_LE
};

#ifdef __cplusplus
}  // namespace keyrail::opencl
#endif

#endif
