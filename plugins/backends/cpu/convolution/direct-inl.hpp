// Convolution straight from the input, a tile of pixels by a panel of filters at a time. See
// Note [Regions] and Note [Filter panels].

namespace keyrail::cpu::HWY_NAMESPACE::convolution {

inline void pack_panel(float* packed, const float* weight, const Layer& layer, const Panel& panel) {
  // More filters at a time would evict one another from the cache.
  constexpr int64_t together = 8;
  const int64_t taps = layer.taps();
  const int64_t channels = layer.inputs_per_group();
  const int64_t depth = layer.depth();
  float* const rows = packed + panel.offset;
  if (panel.filters < panel.width) {
    std::fill_n(rows, depth * panel.width, 0.0F);
  }
  for (int64_t first = 0; first < panel.filters; first += together) {
    const int64_t count = std::min(together, panel.filters - first);
    const float* from = weight + (panel.first_filter + first) * depth;
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int64_t tap = 0; tap < taps; ++tap, ++from) {
        float* const to = rows + (tap * channels + channel) * panel.width + first;
#pragma GCC unroll 8
        for (int64_t i = 0; i < count; ++i) {
          to[i] = from[i * depth];
        }
      }
    }
  }
}

// Fetches the weights that come next, a little at each step. It may run past their end.
struct Lookahead {
  HWY_INLINE void advance() {
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    address += step;
  }

  uintptr_t address;
  uintptr_t step;
};

// A panel, and the input from its first channel.
struct PanelJob {
  const float* input;
  const float* rows;
  size_t filters;
  Lookahead lookahead;
  Finisher finisher;
  // For a tile that is summed in pieces.
  HWY_ALIGN float totals[tile_pixels * panel_width] = {};
};

template <class Lanes>
HWY_INLINE Lanes lanes_of(const PanelJob& job) {
  if constexpr (std::same_as<Lanes, Part>) {
    return Part{job.filters};
  } else {
    return Whole();
  }
}

// One row of the panel. A depthwise filter meets its own channel, and the others all meet one.
template <bool is_depthwise, int pixels, int vectors, class Lanes>
HWY_INLINE void add_products(Vector* sums, const float* const (&windows)[pixels], int64_t offset,
                             const float* row, Lanes lanes) {
  Vector weights[vectors];
#pragma GCC unroll 4
  for (int j = 0; j < vectors; ++j) {
    weights[j] = Whole::load(row + j * vector_length);
  }
#pragma GCC unroll 8
  for (int i = 0; i < pixels; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j) {
      const Vector value = is_depthwise ? lanes.load(windows[i] + offset + j * vector_length)
                                        : splat(windows[i][offset]);
      sums[i * vectors + j] = MulAdd(value, weights[j], sums[i * vectors + j]);
    }
  }
}

// The sums of a tile, while its windows are walked.
template <bool is_depthwise, int pixels, int vectors, class Lanes>
struct TileSums {
  static constexpr int count = pixels * vectors;
  static constexpr int64_t width = vectors * vector_length;
  // A small tile keeps several sets of sums, or each addition would wait for the one before.
  static constexpr int sets = is_depthwise || count >= 8 ? 1 : (count > 2 ? 2 : 4);

  HWY_INLINE void clear() {
#pragma GCC unroll 32
    for (Vector& sum : partial) {
      sum = splat(0);
    }
  }

  /// Takes one row of the panel, and the input at `offset` in each window.
  template <bool looks_ahead>
  HWY_INLINE void step(int set, const float*& row, int64_t& offset) {
    add_products<is_depthwise, pixels, vectors>(partial + set * count, windows, offset, row, lanes);
    offset += input_step;
    row += width;
    if constexpr (looks_ahead) {
      lookahead.advance();
    }
  }

  template <bool looks_ahead>
  HWY_INLINE void step_until(const float* end, const float*& row, int64_t& offset) {
    while (sets > 1 && end - row >= sets * width) {
#pragma GCC unroll 4
      for (int set = 0; set < sets; ++set) {
        step<looks_ahead>(set, row, offset);
      }
    }
    while (row != end) {
      step<looks_ahead>(0, row, offset);
    }
  }

  /// Calls `walk(row, offset)` at the start of each run of the innermost loop.
  template <class Walk>
  static HWY_INLINE void for_each_run(const Region& region, const float* rows, const Walk& walk) {
    const auto& [outer, middle, inner] = region.loops;
    const int64_t offset_step = middle.input_step;
    const int64_t row_step = middle.row_step * width;
    // A depthwise window has no loop over channels, and so only two.
    for (int64_t i = 0; i < (is_depthwise ? 1 : outer.count); ++i) {
      int64_t offset = i * outer.input_step;
      const float* row = rows + (region.first_row + i * outer.row_step) * width;
      for (int64_t j = middle.count; j > 0; --j, offset += offset_step, row += row_step) {
        walk(row, offset);
      }
    }
  }

  /// `totals` is all zeros, before and after.
  HWY_INLINE void add_windows(const Region& region, const float* rows, float* totals) {
    const int64_t run = region.loops[2].count * width;
    if (is_depthwise || region.piece == 0) {
      for_each_run(region, rows, [&](const float* row, int64_t offset) KEYRAIL_VECTOR_LAMBDA {
        step_until<false>(row + run, row, offset);
      });
    } else {
      for_each_run(region, rows, [&](const float* row, int64_t offset) KEYRAIL_VECTOR_LAMBDA {
        for (const float* const end = row + run; row != end; move_to(totals)) {
          step_until<true>(row + std::min(region.piece * width, end - row), row, offset);
        }
      });
#pragma GCC unroll 32
      for (int i = 0; i < count; ++i) {
        partial[i] = Whole::load(totals + i * vector_length);
        Whole::store(splat(0), totals + i * vector_length);
      }
    }
  }

  HWY_INLINE Vector sum(int i) const {
    Vector total = partial[i];
#pragma GCC unroll 4
    for (int set = 1; set < sets; ++set) {
      total = Add(total, partial[set * count + i]);
    }
    return total;
  }

  /// Adds the sums to `totals`, and starts again.
  HWY_INLINE void move_to(float* totals) {
#pragma GCC unroll 32
    for (int i = 0; i < count; ++i) {
      Whole::store(Add(sum(i), Whole::load(totals + i * vector_length)),
                   totals + i * vector_length);
    }
    clear();
  }

  Lanes lanes;
  int64_t input_step;
  Lookahead lookahead;
  const float* windows[pixels] = {};
  Vector partial[sets * count] = {};
};

template <bool is_depthwise, int pixels, int vectors, class Lanes>
HWY_NOINLINE void convolve_strip(PanelJob& job, const Strip& strip) {
  constexpr int count = pixels * vectors;
  const Region& region = *strip.region;
  TileSums<is_depthwise, pixels, vectors, Lanes> tile{lanes_of<Lanes>(job),
                                                      region.loops[2].input_step, job.lookahead};
  const Pixel* const end = strip.pixels + strip.tiles * pixels;
  for (const Pixel* first = strip.pixels; first != end; first += pixels) {
#pragma GCC unroll 8
    for (int i = 0; i < pixels; ++i) {
      tile.windows[i] = job.input + first[i].input;
      if constexpr (!is_depthwise) {
        job.finisher.expect(first[i].out, vectors * vector_length);
      }
    }
    tile.clear();
    tile.add_windows(region, job.rows, job.totals);
    Vector sums[count];
#pragma GCC unroll 32
    for (int i = 0; i < count; ++i) {
      sums[i] = tile.sum(i);
    }
    job.finisher.finish<vectors>(sums, 0, tile.lanes, [&](int i) { return first[i].out; });
  }
  job.lookahead = tile.lookahead;
}

using StripFunctions = std::array<void (*)(PanelJob&, const Strip&), tile_pixels>;

template <bool is_depthwise, int vectors, class Lanes = Whole>
inline constexpr StripFunctions by_tile_size = {convolve_strip<is_depthwise, 1, vectors, Lanes>,
                                                convolve_strip<is_depthwise, 2, vectors, Lanes>,
                                                convolve_strip<is_depthwise, 3, vectors, Lanes>,
                                                convolve_strip<is_depthwise, 4, vectors, Lanes>,
                                                convolve_strip<is_depthwise, 5, vectors, Lanes>,
                                                convolve_strip<is_depthwise, 6, vectors, Lanes>};

template <bool is_depthwise>
const StripFunctions& strip_functions(const Panel& panel) {
  if constexpr (vector_length > 1) {
    if (panel.filters < vector_length) {
      return by_tile_size<is_depthwise, 1, Part>;
    }
  }
  switch (panel.width / vector_length) {
    case 1:
      return by_tile_size<is_depthwise, 1>;
    case 2:
      return by_tile_size<is_depthwise, 2>;
    case 3:
      return by_tile_size<is_depthwise, std::min(3, panel_vectors)>;
    default:
      return by_tile_size<is_depthwise, panel_vectors>;
  }
}

// A block that takes fewer steps than a panel has rows will read only a part of the next.
inline Lookahead past_panel(const float* rows, int64_t depth, int64_t width,
                            const PixelBlock& block) {
  const int64_t row_nbytes = width * static_cast<int64_t>(sizeof(float));
  const int64_t first_row = block.steps() < depth ? block.strips()[0].region->first_row : 0;
  return {reinterpret_cast<uintptr_t>(rows) + (depth + first_row) * row_nbytes,
          static_cast<uintptr_t>(divide_up(depth * row_nbytes, std::max(block.steps(), depth)))};
}

template <bool is_depthwise>
void convolve(const Layer& layer, const LayerData& data, const PixelBlock& block,
              const Panel& panel) {
  const int64_t first_input = is_depthwise ? panel.first_filter : panel.first_input;
  const float* const rows = data.weight + panel.offset;
  PanelJob job{
      .input = data.input + first_input * layer.input.strides.channel,
      .rows = rows,
      .filters = static_cast<size_t>(panel.filters),
      .lookahead = is_depthwise ? Lookahead() : past_panel(rows, layer.depth(), panel.width, block),
      .finisher = Finisher(layer, data, panel)};
  const StripFunctions& functions = strip_functions<is_depthwise>(panel);
  for (const Strip& strip : block.strips()) {
    functions[strip.pixels_per_tile - 1](job, strip);
  }
}

}  // namespace keyrail::cpu::HWY_NAMESPACE::convolution
