// The inner loops of float32 matrix products. See Note [Panels].

namespace keyrail::cpu::HWY_NAMESPACE {

inline constexpr int64_t vector_length = hn::MaxLanes(Floats());
// A tile's sums, a row of the panel and one left element must all fit in registers.
inline constexpr int panel_vectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
inline constexpr int64_t panel_width = panel_vectors * vector_length;
inline constexpr int64_t floats_per_cache_line = 16;

inline constexpr float zeros[panel_width] = {};

// For a tile whose last vector reaches past the last column.
inline HWY_NOINLINE void store_rows(const MatrixProduct<float>& product, int64_t first_row,
                                    int rows, const float* tile) {
  for (int64_t row = first_row; row < first_row + rows; ++row, tile += panel_width) {
    const float* const added = product.addend.data != nullptr ? &product.addend.at(row, 0) : zeros;
    for_each_vector(0, product.columns, [&](int64_t j, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      lanes.store(MulAdd(splat(product.alpha), lanes.load(tile + j), lanes.load(added + j)),
                  &product.out.at(row, j));
    });
  }
}

// Each step also fetches one cache line from `upcoming` on.
template <int rows, int vectors>
HWY_NOINLINE void multiply_tile(const MatrixProduct<float>& product, int64_t first_row,
                                const float* upcoming) {
  const float* left = &product.left.at(first_row, 0);
  const float* right = product.right.data;
  const int64_t left_row_stride = product.left.row_stride;
  const int64_t left_step = product.left.column_stride;
  const int64_t right_step = product.right.row_stride;
  const int64_t upcoming_step = upcoming != nullptr ? floats_per_cache_line : 0;
  upcoming = upcoming != nullptr ? upcoming : right;

  Vector sums[rows * vectors];
#pragma GCC unroll 32
  for (Vector& sum : sums) {
    sum = splat(0);
  }
  for (int64_t k = product.depth; k > 0; --k) {
    Vector row[vectors];
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j) {
      row[j] = Whole::load(right + j * vector_length);
    }
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
      const Vector factor = splat(left[i * left_row_stride]);
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) {
        sums[i * vectors + j] = MulAdd(factor, row[j], sums[i * vectors + j]);
      }
    }
    __builtin_prefetch(upcoming, 0, 2);
    upcoming += upcoming_step;
    left += left_step;
    right += right_step;
  }

  if (product.columns < vectors * vector_length) {
    float tile[rows * panel_width];
#pragma GCC unroll 32
    for (int i = 0; i < rows * vectors; ++i) {
      Whole::store(sums[i], tile + i / vectors * panel_width + i % vectors * vector_length);
    }
    store_rows(product, first_row, rows, tile);
    return;
  }
  const Vector alpha = splat(product.alpha);
  const Matrices<float> out = product.out.from(0, first_row, 0);
  const Matrices<const float> addend = product.addend.from(0, first_row, 0);
#pragma GCC unroll 8
  for (int i = 0; i < rows; ++i) {
    const float* const added = addend.data != nullptr ? &addend.at(i, 0) : zeros;
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j) {
      Whole::store(MulAdd(alpha, sums[i * vectors + j], Whole::load(added + j * vector_length)),
                   &out.at(i, 0) + j * vector_length);
    }
  }
}

template <int vectors>
void multiply_tiles(const MatrixProduct<float>& product, std::span<const float> upcoming) {
  const auto next_to_fetch = [&]() -> const float* {
    const size_t count = product.depth * floats_per_cache_line;
    if (upcoming.size() < count) {
      return nullptr;
    }
    return std::exchange(upcoming, upcoming.subspan(count)).data();
  };
  int64_t row = 0;
  // Two tiles of 4 rows keep more sums in flight than a tile of 6 and one of 2.
  for (; product.rows - row >= tile_rows && product.rows - row != 8; row += tile_rows) {
    multiply_tile<tile_rows, vectors>(product, row, next_to_fetch());
  }
  for (; product.rows - row >= 4; row += 4) {
    multiply_tile<4, vectors>(product, row, next_to_fetch());
  }
  for (; product.rows - row >= 2; row += 2) {
    multiply_tile<2, vectors>(product, row, next_to_fetch());
  }
  if (row < product.rows) {
    multiply_tile<1, vectors>(product, row, next_to_fetch());
  }
}

inline void multiply_by_panel(const MatrixProduct<float>& product,
                              std::span<const float> upcoming) {
  switch (divide_up(product.columns, vector_length)) {
    case 1:
      return multiply_tiles<1>(product, upcoming);
    case 2:
      return multiply_tiles<2>(product, upcoming);
    case 3:
      return multiply_tiles<std::min(3, panel_vectors)>(product, upcoming);
    default:
      return multiply_tiles<panel_vectors>(product, upcoming);
  }
}

inline void multiply_by_columns(const MatrixProduct<float>& product) {
  constexpr int together = 4;
  for (int64_t first = 0; first < product.columns; first += together) {
    const int64_t count = std::min<int64_t>(together, product.columns - first);
    const float* columns[together];
    for (int j = 0; j < together; ++j) {
      columns[j] = &product.right.at(0, first + (j < count ? j : 0));
    }
    for (int64_t i = 0; i < product.rows; ++i) {
      const float* const row = &product.left.at(i, 0);
      Vector sums[together] = {splat(0), splat(0), splat(0), splat(0)};
      for_each_vector(0, product.depth, [&](int64_t k, auto lanes) KEYRAIL_VECTOR_LAMBDA {
#pragma GCC unroll 4
        for (int j = 0; j < together; ++j) {
          sums[j] = MulAdd(lanes.load(row + k), lanes.load(columns[j] + k), sums[j]);
        }
      });
#pragma GCC unroll 4
      for (int j = 0; j < together; ++j) {
        if (j < count) {
          const float added = product.addend.data != nullptr ? product.addend.at(i, first + j) : 0;
          product.out.at(i, first + j) =
              product.alpha * GetLane(SumOfLanes(Floats(), sums[j])) + added;
        }
      }
    }
  }
}

// Four adjacent elements of four columns become four rows of the panel.
HWY_INLINE void transpose_block(float* panel, const float* source, int64_t column_stride) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < 16; ++i) {
    panel[i / 4 * panel_width + i % 4] = source[i % 4 * column_stride + i / 4];
  }
#else
  const hn::FixedTag<float, 4> four;
  const auto column = [&](int j) KEYRAIL_VECTOR_LAMBDA {
    return hn::LoadU(four, source + j * column_stride);
  };
  const auto top_even = hn::InterleaveLower(four, column(0), column(2));
  const auto top_odd = hn::InterleaveLower(four, column(1), column(3));
  const auto bottom_even = hn::InterleaveUpper(four, column(0), column(2));
  const auto bottom_odd = hn::InterleaveUpper(four, column(1), column(3));
  hn::StoreU(hn::InterleaveLower(four, top_even, top_odd), four, panel);
  hn::StoreU(hn::InterleaveUpper(four, top_even, top_odd), four, panel + panel_width);
  hn::StoreU(hn::InterleaveLower(four, bottom_even, bottom_odd), four, panel + 2 * panel_width);
  hn::StoreU(hn::InterleaveUpper(four, bottom_even, bottom_odd), four, panel + 3 * panel_width);
#endif
}

inline void gather_panel(float* panel, Matrices<const float> source, int64_t depth,
                         int64_t columns) {
  const int64_t blocked_depth = source.row_stride == 1 ? depth / 4 * 4 : 0;
  const int64_t blocked_columns = columns / 4 * 4;
  for (int64_t start = 0; start < blocked_depth; start += floats_per_cache_line) {
    for (int64_t j = 0; j < blocked_columns; j += 4) {
      for (int64_t k = start; k < std::min(start + floats_per_cache_line, blocked_depth); k += 4) {
        transpose_block(panel + k * panel_width + j, &source.at(k, j), source.column_stride);
      }
    }
  }
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t j = k < blocked_depth ? blocked_columns : 0; j < columns; ++j) {
      panel[k * panel_width + j] = source.at(k, j);
    }
  }
}

inline void add_products(DenseRoutines& routines) {
  routines.lanes = vector_length;
  routines.panel_width = panel_width;
  routines.multiply_by_panel = multiply_by_panel;
  routines.multiply_by_columns = multiply_by_columns;
  routines.gather_panel = gather_panel;
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
