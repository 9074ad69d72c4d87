// The activations of <keyrail/fused.hpp>, on vectors. Needs lanes-inl.hpp and math-inl.hpp.

namespace keyrail::cpu::HWY_NAMESPACE {

/// Whether `rectify` computes it.
HWY_INLINE bool is_rectifier(Activation activation) { return activation <= Activation::relu6; }

/// For `none`, `relu` and `relu6`, which are cheap enough to apply to a tile in its registers.
HWY_INLINE Vector rectify(Activation activation, Vector x) {
  if (activation == Activation::none) {
    return x;
  }
  return activation == Activation::relu ? math::relu(x) : math::relu6(x);
}

template <Vector (*function)(Vector)>
HWY_NOINLINE void apply_to_rows(float* data, int64_t rows, int64_t columns, int64_t row_stride) {
  for (; rows > 0; --rows, data += row_stride) {
    for_each_vector(0, columns, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      lanes.store(function(lanes.load(data + i)), data + i);
    });
  }
}

/// In place. It is meant for a block that was just written, and so is in the nearest cache.
inline void activate(Activation activation, float* data, int64_t rows, int64_t columns,
                     int64_t row_stride) {
  switch (activation) {
    case Activation::none:
      return;
    case Activation::relu:
      return apply_to_rows<math::relu>(data, rows, columns, row_stride);
    case Activation::relu6:
      return apply_to_rows<math::relu6>(data, rows, columns, row_stride);
    case Activation::hardswish:
      return apply_to_rows<math::hardswish>(data, rows, columns, row_stride);
    case Activation::hardsigmoid:
      return apply_to_rows<math::hardsigmoid>(data, rows, columns, row_stride);
    case Activation::sigmoid:
      return apply_to_rows<math::sigmoid>(data, rows, columns, row_stride);
    case Activation::tanh:
      return apply_to_rows<math::tanh>(data, rows, columns, row_stride);
    case Activation::silu:
      return apply_to_rows<math::silu>(data, rows, columns, row_stride);
    case Activation::gelu:
      return apply_to_rows<math::gelu>(data, rows, columns, row_stride);
    case Activation::gelu_tanh:
      return apply_to_rows<math::gelu_tanh>(data, rows, columns, row_stride);
    case Activation::elu:
      return apply_to_rows<math::elu>(data, rows, columns, row_stride);
  }
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
