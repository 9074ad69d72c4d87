// The small functions that do the arithmetic. The engines deal with strides, threads and 16-bit
// floats, and hand these only plain arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace keyrail::cpu {

inline constexpr size_t max_inputs = 3;

/// `out[i] = f(inputs[0][i * steps[0]], ...)` for each `i` below `count`, which is at least 1.
struct Row {
  /// May coincide with an input.
  void* out;
  int64_t count;
  std::array<const void*, max_inputs> inputs;
  /// Each is 1, or 0 to repeat one element.
  std::array<int64_t, max_inputs> steps;
};

using RowFunction = void (*)(const Row& row);

/// The size of a tile.
struct Extent {
  int64_t rows;
  int64_t columns;

  int64_t count() const { return rows * columns; }
  bool operator==(const Extent&) const = default;
};

/// An associative operation on one type. Neither function is given an empty input.
struct Reducer {
  /// Folds `count` elements into one.
  void (*line)(void* out, const void* in, int64_t count);
  /// Folds each column into one element. Rows start `row_step` elements apart.
  void (*columns)(void* out, const void* in, Extent extent, int64_t row_step);
};

}  // namespace keyrail::cpu
