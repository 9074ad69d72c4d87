// The inner loops of pooling, for one window of adjacent channels.

namespace keyrail::cpu::HWY_NAMESPACE {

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
    if (winners != nullptr) {
      lanes.store(winner, Integers(), winners + channel);
    }
  });
}

inline void average_of_taps(float* out, const Taps<float>& taps, int64_t channels, float divisor) {
  for_each_vector(0, channels, [&](int64_t channel, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    Vector sum = splat(0);
    for (int64_t i = 0; i < taps.rows; ++i) {
      for (int64_t j = 0; j < taps.columns; ++j) {
        sum = Add(sum, lanes.load(&taps.values.at(i, j) + channel));
      }
    }
    lanes.store(Div(sum, splat(divisor)), out + channel);
  });
}

inline void add_taps(DenseRoutines& routines) {
  routines.maximum_of_taps = maximum_of_taps;
  routines.average_of_taps = average_of_taps;
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
