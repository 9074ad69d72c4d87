// Softmax and the norms, of one line each.

namespace keyrail::cpu::HWY_NAMESPACE {

// A NaN that Peak misses reaches the results through their sum.
inline void softmax(float* out, const float* in, int64_t count) {
  const Vector peak = splat(fold_array<Peak>(in, count));
  const float sum = fold_terms<Sum>(count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    const Vector weights = math::exp_below_overflow(Sub(lanes.load(in + i), peak));
    lanes.store(weights, out + i);
    return weights;
  });
  const Vector scale = splat(1.0F / sum);
  for_each_vector(0, count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    lanes.store(Mul(lanes.load(out + i), scale), out + i);
  });
}

inline void log_softmax(float* out, const float* in, int64_t count) {
  const Vector peak = splat(fold_array<Peak>(in, count));
  const float sum = fold_terms<Sum>(count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    return math::exp_below_overflow(Sub(lanes.load(in + i), peak));
  });
  // Subtracted apart, since a large peak would swallow the logarithm.
  const Vector log_sum = splat(std::log(sum));
  for_each_vector(0, count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    lanes.store(Sub(Sub(lanes.load(in + i), peak), log_sum), out + i);
  });
}

/// Writes (in - mean) / deviation * weight + bias, and gives the inverse of that deviation.
inline float standardize(float* out, const float* in, int64_t count, float mean,
                         const float* weight, const float* bias, float eps) {
  const Vector centre = splat(mean);
  const float squares = fold_terms<Sum>(count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    return math::square(Sub(lanes.load(in + i), centre));
  });
  const float inverse_deviation = 1.0F / std::sqrt(squares / static_cast<float>(count) + eps);
  const Vector scale = splat(inverse_deviation);
  for_each_vector(0, count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    Vector x = Mul(Sub(lanes.load(in + i), centre), scale);
    x = weight != nullptr ? Mul(x, lanes.load(weight + i)) : x;
    x = bias != nullptr ? Add(x, lanes.load(bias + i)) : x;
    lanes.store(x, out + i);
  });
  return inverse_deviation;
}

inline Moments layer_norm(float* out, const float* in, int64_t count, const float* weight,
                          const float* bias, float eps) {
  // Summing distances from one element is exact for a constant line, and close for an offset one.
  const float origin = std::isfinite(in[0]) ? in[0] : 0.0F;
  const float distance = fold_terms<Sum>(count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    return Sub(lanes.load(in + i), splat(origin));
  });
  const float mean = origin + distance / static_cast<float>(count);
  return {mean, standardize(out, in, count, mean, weight, bias, eps)};
}

inline void rms_norm(float* out, const float* in, int64_t count, const float* weight, float eps) {
  standardize(out, in, count, 0.0F, weight, nullptr, eps);
}

inline void add_normalizers(Routines& routines) {
  routines.softmax = softmax;
  routines.log_softmax = log_softmax;
  routines.layer_norm = layer_norm;
  routines.rms_norm = rms_norm;
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
