// Note [Winograd]
// F(4×4, 3×3) gives 16 pixels with 36 multiplications in place of 144. A tile of the input and a
// filter are each transformed to 6×6 points, each point is a matrix product over the channels, and
// the sums are transformed back.
//
// Transformed filters would take four times the memory, and deep layers would wait for them to
// arrive. So they are made afresh for each block of tiles, a few at a time, in the nearest cache.
// To keep that cheap they are left unnormalised, and the last transform makes up for it.

namespace keyrail::cpu::HWY_NAMESPACE::convolution {

// The polynomials are evaluated at 0, ±a, ±b and infinity. These round far less than ±1 and ±2 do,
// and their products are exact in float32.
inline constexpr float a = 0.625F;
inline constexpr float b = 1.5F;
inline constexpr float a2 = a * a;
inline constexpr float b2 = b * b;

inline constexpr int64_t slice = WinogradBlock::slice;
inline constexpr int64_t live_points = WinogradBlock::live_points;

// Each of the three transforms works along one line, and is applied down and then across.
HWY_INLINE void transform_input_line(Vector (&to)[6], const Vector (&d)[6]) {
  const Vector even_a = NegMulAdd(splat(b2), d[2], d[4]);
  const Vector odd_a = NegMulAdd(splat(b2), d[1], d[3]);
  const Vector even_b = NegMulAdd(splat(a2), d[2], d[4]);
  const Vector odd_b = NegMulAdd(splat(a2), d[1], d[3]);
  to[0] = NegMulAdd(splat(a2), NegMulAdd(splat(b2), d[0], d[2]), even_a);
  to[1] = MulAdd(splat(a), odd_a, even_a);
  to[2] = NegMulAdd(splat(a), odd_a, even_a);
  to[3] = MulAdd(splat(b), odd_b, even_b);
  to[4] = NegMulAdd(splat(b), odd_b, even_b);
  to[5] = NegMulAdd(splat(a2), odd_a, NegMulAdd(splat(b2), d[3], d[5]));
}

HWY_INLINE void transform_filter_line(Vector (&to)[6], const Vector (&g)[3]) {
  const Vector even_a = MulAdd(splat(a2), g[2], g[0]);
  const Vector even_b = MulAdd(splat(b2), g[2], g[0]);
  to[0] = g[0];
  to[1] = MulAdd(splat(a), g[1], even_a);
  to[2] = NegMulAdd(splat(a), g[1], even_a);
  to[3] = MulAdd(splat(b), g[1], even_b);
  to[4] = NegMulAdd(splat(b), g[1], even_b);
  to[5] = g[2];
}

HWY_INLINE void transform_sum_line(Vector (&to)[4], const Vector (&m)[6]) {
  constexpr double over_a = 1 / (2.0 * a2 * (a2 - b2));
  constexpr double over_b = 1 / (2.0 * b2 * (b2 - a2));
  const Vector even_a = Add(m[1], m[2]);
  const Vector odd_a = Sub(m[1], m[2]);
  const Vector even_b = Add(m[3], m[4]);
  const Vector odd_b = Sub(m[3], m[4]);
  to[0] = MulAdd(splat(over_a), even_a,
                 MulAdd(splat(over_b), even_b, Mul(splat(1.0 / (a2 * b2)), m[0])));
  to[1] = MulAdd(splat(over_a * a), odd_a, Mul(splat(over_b * b), odd_b));
  to[2] = MulAdd(splat(over_a * a2), even_a, Mul(splat(over_b * b2), even_b));
  to[3] = MulAdd(splat(over_a * a2 * a), odd_a, MulAdd(splat(over_b * b2 * b), odd_b, m[5]));
}

// The first pixel of each tile in turn.
struct TileCursor {
  TileCursor(const ImageDims& sizes, int64_t tile) : sizes(sizes) {
    const int64_t across = divide_up(sizes.x, WinogradBlock::side);
    const int64_t down = divide_up(sizes.y, WinogradBlock::side);
    image = tile / across / down;
    y = tile / across % down * WinogradBlock::side;
    x = tile % across * WinogradBlock::side;
  }

  void advance() {
    if ((x += WinogradBlock::side) >= sizes.x) {
      x = 0;
      if ((y += WinogradBlock::side) >= sizes.y) {
        y = 0;
        ++image;
      }
    }
  }

  int64_t rows() const { return std::min(WinogradBlock::side, sizes.y - y); }
  int64_t columns() const { return std::min(WinogradBlock::side, sizes.x - x); }

  const ImageDims& sizes;
  int64_t image;
  int64_t y;
  int64_t x;
};

// `load(i, j)` gives a vector of channels from the tile's pixel in that row and column.
template <class Load>
HWY_INLINE void transform_input_tile(float* to, int64_t point_stride, const Load& load) {
  Vector columns[6][6];
  for (int j = 0; j < 6; ++j) {
    transform_input_line(columns[j],
                         {load(0, j), load(1, j), load(2, j), load(3, j), load(4, j), load(5, j)});
  }
  for (int i = 0; i < 6; ++i) {
    Vector points[6];
    transform_input_line(points, {columns[0][i], columns[1][i], columns[2][i], columns[3][i],
                                  columns[4][i], columns[5][i]});
#pragma GCC unroll 6
    for (const Vector& point : points) {
      Whole::store(point, to);
      to += point_stride;
    }
  }
}

inline void transform_inputs(const Layer& layer, const float* input, const WinogradBlock& block) {
  const Images& images = layer.input;
  const int64_t point_stride = block.input_point_stride();
  const int64_t down = images.strides.y;
  const int64_t across = images.strides.x;
  TileCursor cursor(layer.out.sizes, block.first_tile);
  for (int64_t tile = 0; tile < block.tiles; ++tile, cursor.advance()) {
    const int64_t top = cursor.y - layer.down.padding;
    const int64_t left = cursor.x - layer.across.padding;
    const auto is_inside = [&](int i, int j) {
      return static_cast<uint64_t>(top + i) < static_cast<uint64_t>(images.sizes.y) &&
             static_cast<uint64_t>(left + j) < static_cast<uint64_t>(images.sizes.x);
    };
    const bool is_all_inside = is_inside(0, 0) && is_inside(5, 5);
    const int64_t corner = images.offset(cursor.image, top, left);
    for_each_vector(
        0, images.sizes.channel, [&](int64_t channel, auto lanes) KEYRAIL_VECTOR_LAMBDA {
          float* const to = block.inputs + channel / slice * WinogradBlock::points * point_stride +
                            tile * slice + channel % slice;
          const auto load = [&](int i, int j) KEYRAIL_VECTOR_LAMBDA {
            return lanes.load(input + (corner + channel + i * down + j * across));
          };
          if (is_all_inside) {
            transform_input_tile(to, point_stride, load);
          } else {
            transform_input_tile(to, point_stride, [&](int i, int j) KEYRAIL_VECTOR_LAMBDA {
              return is_inside(i, j) ? load(i, j) : splat(0);
            });
          }
        });
  }
}

// Rows of points are made in pairs that share their reading of the taps.
inline constexpr std::array<int, 6> paired_rows = {0, 5, 1, 2, 3, 4};

// For `depth` channels. Taps lie `tap_stride` apart.
template <int vectors>
HWY_NOINLINE void transform_filters(float* to, const float* from, int64_t tap_stride, int64_t depth,
                                    int pair) {
  constexpr int64_t point_stride = WinogradBlock::filter_point_stride(vectors * vector_length);
  const auto for_each_line = [&](const auto& transform_column) KEYRAIL_VECTOR_LAMBDA {
    for (int64_t i = 0; i < depth * vectors * vector_length; i += vector_length) {
      Vector lines[2][3];
#pragma GCC unroll 3
      for (int j = 0; j < 3; ++j) {
        transform_column(lines[0][j], lines[1][j], from + i + j * tap_stride);
      }
#pragma GCC unroll 2
      for (int row = 0; row < 2; ++row) {
        Vector points[6];
        transform_filter_line(points, lines[row]);
#pragma GCC unroll 6
        for (int j = 0; j < 6; ++j) {
          Whole::store(points[j], to + i + (6 * row + j) * point_stride);
        }
      }
    }
  };
  if (pair == 0) {
    for_each_line([&](Vector& first, Vector& last, const float* top) KEYRAIL_VECTOR_LAMBDA {
      first = Whole::load(top);
      last = Whole::load(top + 6 * tap_stride);
    });
    return;
  }
  const Vector place = splat(pair == 1 ? a : b);
  const Vector square = Mul(place, place);
  for_each_line([&](Vector& plus, Vector& minus, const float* top) KEYRAIL_VECTOR_LAMBDA {
    const Vector even = MulAdd(square, Whole::load(top + 6 * tap_stride), Whole::load(top));
    const Vector middle = Whole::load(top + 3 * tap_stride);
    plus = MulAdd(place, middle, even);
    minus = NegMulAdd(place, middle, even);
  });
}

// The product at one point, for one slice of the channels.
struct PointProduct {
  float* sums;
  const float* inputs;
  const float* filters;
  int64_t depth;
  bool is_first_slice;
  Lookahead lookahead;
};

template <int tiles, int vectors>
HWY_INLINE void multiply_tiles(PointProduct& product) {
  constexpr int64_t width = vectors * vector_length;
  Vector sums[tiles * vectors];
#pragma GCC unroll 32
  for (Vector& sum : sums) {
    sum = splat(0);
  }
  const float* windows[tiles];
#pragma GCC unroll 8
  for (int i = 0; i < tiles; ++i) {
    windows[i] = product.inputs + i * slice;
  }
#pragma GCC unroll 1
  for (int64_t k = 0; k < product.depth; ++k) {
    add_products<false, tiles, vectors>(sums, windows, k, product.filters + k * width, Whole());
    product.lookahead.advance();
  }
  if (!product.is_first_slice) {
#pragma GCC unroll 32
    for (int i = 0; i < tiles * vectors; ++i) {
      sums[i] = Add(sums[i], Whole::load(product.sums + i * vector_length));
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < tiles * vectors; ++i) {
    Whole::store(sums[i], product.sums + i * vector_length);
  }
  product.sums += tiles * width;
  product.inputs += tiles * slice;
}

template <int vectors>
HWY_NOINLINE void multiply_at_point(const PointProduct& whole, int64_t tiles) {
  PointProduct product = whole;
  // Tiles go in sixes, fives and fours where they can, since fewer keep too few sums in flight.
  for (; tiles >= 6 && tiles != 7 && tiles != 8 && tiles != 9 && tiles != 13; tiles -= 6) {
    multiply_tiles<6, vectors>(product);
  }
  for (; tiles % 4 == 1 && tiles >= 5; tiles -= 5) {
    multiply_tiles<5, vectors>(product);
  }
  for (; tiles >= 4; tiles -= 4) {
    multiply_tiles<4, vectors>(product);
  }
  if (tiles == 3) {
    multiply_tiles<3, vectors>(product);
    return;
  }
  for (; tiles > 0; --tiles) {
    multiply_tiles<1, vectors>(product);
  }
}

template <int vectors>
void multiply_points(const Layer& layer, const float* weight, const WinogradBlock& block,
                     const Panel& panel) {
  const int64_t channels = layer.input.sizes.channel;
  const int64_t tap_stride = channels * panel.width;
  const int64_t filter_stride = WinogradBlock::filter_point_stride(panel.width);
  // Four points share the fetching of each tap's next slice.
  const int64_t row_nbytes = panel.width * static_cast<int64_t>(sizeof(float));
  const uintptr_t fetch_step = divide_up(row_nbytes, 4 * divide_up(block.tiles, tile_pixels));
  const float* inputs = block.inputs;
  for (int64_t first = 0; first < channels; first += slice) {
    const int64_t depth = std::min(slice, channels - first);
    const float* const rows = weight + panel.offset + first * panel.width;
    const int64_t rows_to_next = first + slice < channels ? slice : 9 * channels - first;
    const uintptr_t next = reinterpret_cast<uintptr_t>(rows) + rows_to_next * row_nbytes;
    for (int i = 0; i < WinogradBlock::points; ++i) {
      if (i % live_points == 0) {
        transform_filters<vectors>(block.filters, rows, tap_stride, depth, i / live_points);
      }
      const int point = 6 * paired_rows[i / 6] + i % 6;
      const uintptr_t fetched = next + (i / 4 * channels + i % 4 * slice / 4) * row_nbytes;
      multiply_at_point<vectors>({.sums = block.sums + point * block.sum_point_stride(panel.width),
                                  .inputs = inputs + point * block.input_point_stride(),
                                  .filters = block.filters + i % live_points * filter_stride,
                                  .depth = depth,
                                  .is_first_slice = first == 0,
                                  .lookahead = {fetched, fetch_step}},
                                 block.tiles);
    }
    inputs += WinogradBlock::points * block.input_point_stride();
  }
}

inline void convolve_transformed(const Layer& layer, const LayerData& data,
                                 const WinogradBlock& block, const Panel& panel) {
  constexpr std::array by_vectors = {multiply_points<1>, multiply_points<2>,
                                     multiply_points<std::min(3, panel_vectors)>,
                                     multiply_points<panel_vectors>};
  by_vectors[panel.width / vector_length - 1](layer, data.weight, block, panel);

  const Finisher finisher(layer, data, panel);
  const Images& out = layer.out;
  const int64_t point_stride = block.sum_point_stride(panel.width);
  TileCursor cursor(out.sizes, block.first_tile);
  TileCursor ahead = cursor;
  for (int64_t tile = 0; tile < block.tiles; ++tile, cursor.advance()) {
    if (tile + 1 < block.tiles) {
      ahead.advance();
      for (int64_t i = 0; i < ahead.rows(); ++i) {
        for (int64_t j = 0; j < ahead.columns(); ++j) {
          finisher.expect(out.offset(ahead.image, ahead.y + i, ahead.x + j), panel.width);
        }
      }
    }
    const int64_t rows = cursor.rows();
    const int64_t columns = cursor.columns();
    for_each_vector(0, panel.filters, [&](int64_t filter, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      const float* sums = block.sums + tile * panel.width + filter;
      const auto next = [&]() KEYRAIL_VECTOR_LAMBDA {
        return Whole::load(std::exchange(sums, sums + point_stride));
      };
      Vector lines[6][4];
      for (auto& line : lines) {
        transform_sum_line(line, {next(), next(), next(), next(), next(), next()});
      }
      for (int64_t j = 0; j < columns; ++j) {
        Vector pixels[4];
        transform_sum_line(
            pixels, {lines[0][j], lines[1][j], lines[2][j], lines[3][j], lines[4][j], lines[5][j]});
        const int64_t top = out.offset(cursor.image, cursor.y, cursor.x + j);
        // Rows below the image become copies of its last.
#pragma GCC unroll 4
        for (int i = 1; i < 4; ++i) {
          pixels[i] = i < rows ? pixels[i] : pixels[i - 1];
        }
        finisher.finish<1>(pixels, filter, lanes,
                           [&](int64_t i) { return top + std::min(i, rows - 1) * out.strides.y; });
      }
    });
  }
}

}  // namespace keyrail::cpu::HWY_NAMESPACE::convolution
