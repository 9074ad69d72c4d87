// The inner loops of float32 matrix products. See Note [Panels].

namespace keyrail::cpu::HWY_NAMESPACE::dense {

inline constexpr int64_t vector_length = hn::MaxLanes(Floats());
// A tile's sums, a row of the panel and one left element must all fit in registers.
inline constexpr int panel_vectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
inline constexpr int64_t panel_width = panel_vectors * vector_length;
// With fewer sums than this, each multiplication waits for the one before it.
inline constexpr int sums_in_flight = 8;
inline constexpr int64_t widest_tile = sums_in_flight * vector_length;

inline constexpr int64_t cache_line = 64;
inline constexpr int64_t panel_row_bytes = panel_width * sizeof(float);
inline constexpr int panel_row_lines = (panel_row_bytes + cache_line - 1) / cache_line;

// The tiles of one panel each fetch a share of the next, so that memory is read at an even pace.
struct Prefetch {
  // In bytes, from the panel in use.
  int64_t distance = 0;
  int64_t step = 0;
};

// Completes the sums in `tile`, whose last vector may reach past the last column.
inline HWY_NOINLINE void finish_ragged(const PanelProduct& product, int64_t first_row, int rows,
                                       int64_t column, const float* tile) {
  const float* const bias = product.ending.bias;
  const int64_t columns = product.columns - column;
  for (int64_t row = first_row; row < first_row + rows; ++row, tile += panel_width) {
    const float* const added = product.addend.from(0, row, column).data;
    float* const out = &product.out.at(row, column);
    for_each_vector(0, columns, [&](int64_t j, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      Vector sum = Mul(splat(product.alpha), Whole::load(tile + j));
      sum = bias != nullptr ? Add(sum, lanes.load(bias + column + j)) : sum;
      lanes.store(added != nullptr ? Add(sum, lanes.load(added + j)) : sum, out + j);
    });
  }
  activate(product.ending.activation, &product.out.at(first_row, column), rows, columns,
           product.out.row_stride);
}

template <int rows, int vectors>
HWY_INLINE void add_rows(Vector* sums, const float* terms, int64_t row_stride) {
#pragma GCC unroll 32
  for (int i = 0; i < rows * vectors; ++i) {
    const float* const term = terms + i / vectors * row_stride + i % vectors * vector_length;
    sums[i] = Add(sums[i], Whole::load(term));
  }
}

template <int rows, int vectors>
HWY_INLINE void store_rows(const Vector* sums, float* out, int64_t row_stride) {
#pragma GCC unroll 32
  for (int i = 0; i < rows * vectors; ++i) {
    Whole::store(sums[i], out + i / vectors * row_stride + i % vectors * vector_length);
  }
}

template <int rows, int vectors>
HWY_INLINE void finish_tile(const PanelProduct& product, int64_t row, int64_t column,
                            Vector* sums) {
  if constexpr (vectors <= panel_vectors) {
    if (product.columns - column < vectors * vector_length) {
      float tile[rows * panel_width];
      store_rows<rows, vectors>(sums, tile, panel_width);
      return finish_ragged(product, row, rows, column, tile);
    }
  }
  if (product.alpha != 1) {
#pragma GCC unroll 32
    for (int i = 0; i < rows * vectors; ++i) {
      sums[i] = Mul(sums[i], splat(product.alpha));
    }
  }
  if (product.ending.bias != nullptr) {
    add_rows<rows, vectors>(sums, product.ending.bias + column, 0);
  }
  if (const Matrices<const float>& addend = product.addend; addend.data != nullptr) {
    add_rows<rows, vectors>(sums, addend.data + row * addend.row_stride + column,
                            addend.row_stride);
  }
  const int64_t out_stride = product.out.row_stride;
  float* const out = product.out.data + row * out_stride + column;
  store_rows<rows, vectors>(sums, out, out_stride);
  if (product.ending.activation != Activation::none) {
    activate(product.ending.activation, out, rows, vectors * vector_length, out_stride);
  }
}

// A tile of more than `panel_vectors` spans several panels, and lies wholly within the product.
template <int rows, int vectors>
HWY_NOINLINE void multiply_tile(const PanelProduct& product, int64_t first_row, int64_t column,
                                Prefetch prefetch) {
  constexpr int count = rows * vectors;
  // A small tile keeps several sets of sums, and takes them in turn.
  constexpr int sets = rows == 1 ? std::clamp(sums_in_flight / count, 1, 4) : 1;
  const int64_t left_row_stride = product.left.row_stride;
  const int64_t left_step = product.left.column_stride;
  const int64_t right_step = product.right.row_stride;
  const int64_t panel_stride = product.panel_stride;
  const float* left = product.left.data + first_row * left_row_stride;
  const float* right = product.right.data + column / panel_width * panel_stride;
  auto upcoming = reinterpret_cast<intptr_t>(right) + prefetch.distance;

  Vector sums[sets * count];
#pragma GCC unroll 32
  for (Vector& sum : sums) {
    sum = splat(0);
  }
  const auto step = [&](int set) KEYRAIL_VECTOR_LAMBDA {
    Vector row[vectors];
#pragma GCC unroll 8
    for (int j = 0; j < vectors; ++j) {
      row[j] =
          Whole::load(right + j / panel_vectors * panel_stride + j % panel_vectors * vector_length);
    }
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
      const Vector factor = splat(left[i * left_row_stride]);
#pragma GCC unroll 8
      for (int j = 0; j < vectors; ++j) {
        Vector& sum = sums[set * count + i * vectors + j];
        sum = MulAdd(factor, row[j], sum);
      }
    }
    left += left_step;
    right += right_step;
    // Or else GCC keeps an offset for each load, and runs out of registers.
    asm volatile("" : "+r"(left), "+r"(right));
  };

  if (product.prefetches) {
#pragma GCC unroll 8
    for (int i = 0; i < rows; ++i) {
      const float* const out = product.out.data + (first_row + i) * product.out.row_stride + column;
      fetch_ahead(out, 0);
      fetch_ahead(out, vectors * vector_length * sizeof(float) - 1);
    }
  }
  int64_t remaining = product.depth;
  // Unrolling this any further costs 8% on Zen 3.
#pragma GCC unroll 1
  for (; remaining >= sets; remaining -= sets) {
#pragma GCC unroll 4
    for (int set = 0; set < sets; ++set) {
      step(set);
    }
#pragma GCC unroll 4
    for (int line = 0; line < (rows > 1 ? panel_row_lines : 0); ++line) {
      __builtin_prefetch(reinterpret_cast<const void*>(upcoming), 0, 2);
      upcoming += prefetch.step;
    }
  }
  for (; remaining > 0; --remaining) {
    step(0);
  }
#pragma GCC unroll 8
  for (int i = count; i < sets * count; ++i) {
    sums[i % count] = Add(sums[i % count], sums[i]);
  }
  finish_tile<rows, vectors>(product, first_row, column, sums);
}

// All the rows, by the panel that starts at `column`.
template <int vectors>
void multiply_by_panel(const PanelProduct& product, int64_t column, Prefetch prefetch) {
  static constexpr std::array tiles = {multiply_tile<1, vectors>, multiply_tile<2, vectors>,
                                       multiply_tile<3, vectors>, multiply_tile<4, vectors>,
                                       multiply_tile<5, vectors>, multiply_tile<6, vectors>};
  static_assert(tiles.size() == tile_rows);
  // Two middling tiles keep more sums in flight than a full one and a small one.
  const int64_t count = divide_up(product.rows, tile_rows);
  const int64_t least = count == 1 ? product.rows : product.rows / count;
  const int64_t taller = product.rows - least * count;
  for (int64_t i = 0, row = 0; i < count; ++i) {
    const int64_t rows = least + (i < taller ? 1 : 0);
    tiles[rows - 1](product, row, column, prefetch);
    prefetch.distance += product.depth * panel_row_lines * prefetch.step;
    row += rows;
  }
}

// With few rows, takes several panels at once for as long as there are enough. Gives the next
// column.
template <int rows, int vectors>
HWY_INLINE int64_t multiply_by_several(const PanelProduct& product, int64_t column) {
  if constexpr (vectors > panel_vectors) {
    for (; product.columns - column >= vectors * vector_length; column += vectors * vector_length) {
      multiply_tile<rows, vectors>(product, 0, column, {});
    }
  }
  return column;
}

inline void multiply_by_panels(const PanelProduct& product) {
  int64_t column = 0;
  if (product.rows == 1) {
    column = multiply_by_several<1, sums_in_flight>(product, column);
  } else if (product.rows == 2) {
    column = multiply_by_several<2, sums_in_flight / 2>(product, column);
  }
  Prefetch prefetch;
  if (product.prefetches && product.rows > 1) {
    const int64_t shares = divide_up(product.rows, tile_rows) * panel_row_lines;
    prefetch = {product.panel_stride * static_cast<int64_t>(sizeof(float)),
                divide_up(panel_row_bytes, shares)};
  }
  for (; column < product.columns; column += panel_width) {
    switch (divide_up(product.columns - column, vector_length)) {
      case 1:
        multiply_by_panel<1>(product, column, prefetch);
        break;
      case 2:
        multiply_by_panel<2>(product, column, prefetch);
        break;
      case 3:
        multiply_by_panel<std::min(3, panel_vectors)>(product, column, prefetch);
        break;
      default:
        multiply_by_panel<panel_vectors>(product, column, prefetch);
    }
  }
}

inline void multiply_by_columns(const MatrixProduct<float>& product, const Ending& ending) {
  constexpr int together = 4;
  for (int64_t first = 0; first < product.columns; first += together) {
    const int64_t count = std::min<int64_t>(together, product.columns - first);
    const float* columns[together];
    for (int j = 0; j < together; ++j) {
      columns[j] = product.right.from(0, 0, first + (j < count ? j : 0)).data;
    }
    for (int64_t i = 0; i < product.rows; ++i) {
      const float* const row = product.left.from(0, i, 0).data;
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
          const float bias = ending.bias != nullptr ? ending.bias[first + j] : 0;
          const float added = product.addend.data != nullptr ? product.addend.at(i, first + j) : 0;
          product.out.at(i, first + j) =
              product.alpha * GetLane(SumOfLanes(Floats(), sums[j])) + bias + added;
        }
      }
    }
  }
  activate(ending.activation, product.out.data, product.rows, product.columns,
           product.out.row_stride);
}

// Four adjacent elements of four columns become four rows.
HWY_INLINE void transpose_block(float* to, int64_t row_stride, const float* source,
                                int64_t column_stride) {
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < 16; ++i) {
    to[i / 4 * row_stride + i % 4] = source[i % 4 * column_stride + i / 4];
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
  hn::StoreU(hn::InterleaveLower(four, top_even, top_odd), four, to);
  hn::StoreU(hn::InterleaveUpper(four, top_even, top_odd), four, to + row_stride);
  hn::StoreU(hn::InterleaveLower(four, bottom_even, bottom_odd), four, to + 2 * row_stride);
  hn::StoreU(hn::InterleaveUpper(four, bottom_even, bottom_odd), four, to + 3 * row_stride);
#endif
}

// Copies a matrix of any strides into plain rows.
inline void copy_to_rows(float* to, int64_t row_stride, Matrices<const float> source, int64_t rows,
                         int64_t columns) {
  if (source.column_stride <= 1) {
    for (int64_t i = 0; i < rows; ++i, to += row_stride) {
      const float* const from = &source.at(i, 0);
      for_each_vector(0, columns, [&](int64_t j, auto lanes) KEYRAIL_VECTOR_LAMBDA {
        lanes.store(source.column_stride == 0 ? splat(*from) : lanes.load(from + j), to + j);
      });
    }
    return;
  }
  constexpr int64_t line = cache_line / sizeof(float);
  const int64_t blocked_rows = source.row_stride == 1 ? rows / 4 * 4 : 0;
  const int64_t blocked_columns = columns / 4 * 4;
  for (int64_t start = 0; start < blocked_rows; start += line) {
    for (int64_t j = 0; j < blocked_columns; j += 4) {
      for (int64_t i = start; i < std::min(start + line, blocked_rows); i += 4) {
        transpose_block(to + i * row_stride + j, row_stride,
                        source.data + i + j * source.column_stride, source.column_stride);
      }
    }
  }
  for (int64_t i = blocked_columns < columns ? 0 : blocked_rows; i < rows; ++i) {
    for (int64_t j = i < blocked_rows ? blocked_columns : 0; j < columns; ++j) {
      to[i * row_stride + j] = source.at(i, j);
    }
  }
}

// The same, with zeros in the rest of each row's `width`.
inline void copy_padded(float* to, int64_t width, Matrices<const float> source, int64_t rows,
                        int64_t columns) {
  if (columns < width) {
    std::fill_n(to, rows * width, 0.0F);
  }
  copy_to_rows(to, width, source, rows, columns);
}

inline void pack_panel(float* panel, Matrices<const float> source, int64_t depth, int64_t columns) {
  copy_padded(panel, panel_width, source, depth, columns);
}

}  // namespace keyrail::cpu::HWY_NAMESPACE::dense
