// Transposing squares of as many vectors as a vector has lanes.

namespace keyrail::cpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

inline Extent transpose(void* /*to*/, int64_t /*to_step*/, const void* /*from*/,
                        int64_t /*from_step*/, Extent /*extent*/) {
  return {0, 0};
}

#else

inline constexpr int64_t side = hn::MaxLanes(Words());

// Dealing out the even and the odd elements rotates the bits of each one's position by one place.
// As many rounds as a lane's number has bits therefore exchange rows and columns.
HWY_INLINE void transpose_square(uint32_t* to, int64_t to_step, const uint32_t* from,
                                 int64_t from_step) {
  hn::Vec<Words> rows[side];
#pragma GCC unroll 16
  for (int64_t i = 0; i < side; ++i) {
    rows[i] = hn::LoadU(Words(), from + i * from_step);
  }
#pragma GCC unroll 4
  for (int round = 0; round < std::countr_zero(uint64_t{side}); ++round) {
    hn::Vec<Words> dealt[side];
#pragma GCC unroll 8
    for (int64_t i = 0; i < side / 2; ++i) {
      dealt[i] = ConcatEven(Words(), rows[2 * i + 1], rows[2 * i]);
      dealt[side / 2 + i] = ConcatOdd(Words(), rows[2 * i + 1], rows[2 * i]);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; ++i) {
      rows[i] = dealt[i];
    }
  }
#pragma GCC unroll 16
  for (int64_t i = 0; i < side; ++i) {
    hn::StoreU(rows[i], Words(), to + i * to_step);
  }
}

inline Extent transpose(void* to, int64_t to_step, const void* from, int64_t from_step,
                        Extent extent) {
  const Extent whole{extent.rows / side * side, extent.columns / side * side};
  const auto next_square = side * from_step * static_cast<int64_t>(sizeof(uint32_t));
  for (int64_t column = 0; column < whole.columns; column += side) {
    for (int64_t row = 0; row < whole.rows; row += side) {
      const uint32_t* const square = static_cast<const uint32_t*>(from) + column * from_step + row;
      uint32_t* const turned = static_cast<uint32_t*>(to) + row * to_step + column;
      // The runs on both sides are too short and too many for the processor to foresee.
#pragma GCC unroll 16
      for (int64_t i = 0; i < side; ++i) {
        fetch_ahead(square + i * from_step, next_square);
        fetch_ahead(turned + i * to_step, 128);
      }
      transpose_square(turned, to_step, square, from_step);
    }
  }
  return whole;
}

#endif

}  // namespace keyrail::cpu::HWY_NAMESPACE
