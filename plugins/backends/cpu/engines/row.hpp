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

/// Starts to load the cache line that lies `distance` bytes on, which need not be the caller's.
[[gnu::always_inline]] inline void fetch_ahead(const void* here, int64_t distance = 1024) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<intptr_t>(here) + distance));
}

/// The size of a tile.
struct Extent {
  int64_t rows;
  int64_t columns;

  int64_t count() const { return rows * columns; }
  bool operator==(const Extent&) const = default;
};

/// An associative operation on one type. No function is given an empty input.
struct Reducer {
  /// Folds `count` elements into one.
  void (*line)(void* out, const void* in, int64_t count);
  /// Folds each column into one element. Rows start `row_step` elements apart.
  void (*columns)(void* out, const void* in, Extent extent, int64_t row_step);
  /// Folds each row into one element, quicker than `line` where rows are many and not long. The
  /// result for a row does not depend on the others. May be null.
  void (*rows)(void* out, const void* in, Extent extent, int64_t row_step) = nullptr;
};

}  // namespace keyrail::cpu
