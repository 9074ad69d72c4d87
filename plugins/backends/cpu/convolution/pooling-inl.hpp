// The inner loops of pooling, for images with adjacent channels.

namespace keyrail::cpu::HWY_NAMESPACE::convolution {

template <bool is_maximum, int vectors, class Lanes>
HWY_INLINE void pool_window(float* out, const float* window, const Region& region, float divisor,
                            Lanes lanes) {
  const TapLoop& down = region.loops[1];
  const TapLoop& across = region.loops[2];
  Vector folded[vectors];
#pragma GCC unroll 4
  for (Vector& value : folded) {
    value = splat(is_maximum ? -infinity : 0);
  }
  for (int64_t i = 0; i < down.count; ++i) {
    for (int64_t j = 0; j < across.count; ++j) {
      const float* const tap = window + i * down.input_step + j * across.input_step;
#pragma GCC unroll 4
      for (int k = 0; k < vectors; ++k) {
        const Vector value = lanes.load(tap + k * vector_length);
        folded[k] = is_maximum ? math::maximum(folded[k], value) : Add(folded[k], value);
      }
    }
  }
#pragma GCC unroll 4
  for (int k = 0; k < vectors; ++k) {
    lanes.store(is_maximum ? folded[k] : Div(folded[k], splat(divisor)), out + k * vector_length);
  }
}

template <bool is_maximum>
void pool(float* out, const float* input, int64_t channels, const Strip& strip, float divisor) {
  constexpr int together = 4;
  for (const Pixel& pixel : std::span(strip.pixels, strip.tiles * strip.pixels_per_tile)) {
    float* const to = out + pixel.out;
    const float* const from = input + pixel.input;
    int64_t first = 0;
    for (; first + together * vector_length <= channels; first += together * vector_length) {
      pool_window<is_maximum, together>(to + first, from + first, *strip.region, divisor, Whole());
    }
    for_each_vector(first, channels, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      pool_window<is_maximum, 1>(to + i, from + i, *strip.region, divisor, lanes);
    });
  }
}

inline void maximum_of_taps(float* out, int32_t* winners, const Taps<float>& taps,
                            int64_t channels) {
  for_each_vector(0, channels, [&](int64_t channel, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    Vector largest = splat(-infinity);
    auto winner = Zero(Integers());
    int32_t number = 0;
    for (int64_t i = 0; i < taps.rows; ++i) {
      for (int64_t j = 0; j < taps.columns; ++j) {
        const Vector value = lanes.load(&taps.values.at(i, j) + channel);
        const Mask wins = Or(Gt(value, largest), IsNaN(value));
        largest = IfThenElse(wins, value, largest);
        winner = IfThenElse(RebindMask(Integers(), wins), Set(Integers(), number++), winner);
      }
    }
    lanes.store(largest, out + channel);
    lanes.store(winner, Integers(), winners + channel);
  });
}

}  // namespace keyrail::cpu::HWY_NAMESPACE::convolution
