// What becomes of a convolution's sums before they leave the registers.

namespace keyrail::cpu::HWY_NAMESPACE::convolution {

inline constexpr int64_t vector_length = hn::MaxLanes(Floats());
// A tile's sums, a row of the panel and one element of the input must all fit in registers.
inline constexpr int panel_vectors = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 2 : 4;
inline constexpr int64_t panel_width = panel_vectors * vector_length;
inline constexpr int64_t floats_per_line = 16;

// Finishes one panel's channels.
class Finisher {
 public:
  Finisher(const Layer& layer, const LayerData& data, const Panel& panel)
      : out_(data.out + panel.first_filter),
        residual_(data.residual != nullptr ? data.residual + panel.first_filter : nullptr),
        activation_(layer.activation) {
    for_each_vector(0, panel.filters, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      const int64_t filter = panel.first_filter + i;
      Whole::store(data.scale != nullptr ? lanes.load(data.scale + filter) : splat(1), scale_ + i);
      Whole::store(data.bias != nullptr ? lanes.load(data.bias + filter) : splat(0), bias_ + i);
    });
  }

  /// Starts to fetch what finishing the pixel at that offset will touch.
  HWY_INLINE void expect(int64_t offset, int64_t width) const {
    for (int64_t i = 0; i < width; i += floats_per_line) {
      __builtin_prefetch(out_ + offset + i, 1);
      if (residual_ != nullptr) {
        __builtin_prefetch(residual_ + offset + i);
      }
    }
  }

  /// `sums` has `vectors` for each of some pixels, whose offsets `offset_of` gives. They are the
  /// panel's channels from `column` on.
  template <int vectors, int count, class Lanes, class OffsetOf>
  HWY_INLINE void finish(Vector (&sums)[count], int64_t column, Lanes lanes,
                         const OffsetOf& offset_of) const {
#pragma GCC unroll 32
    for (int i = 0; i < count; ++i) {
      const int64_t at = column + i % vectors * vector_length;
      sums[i] = MulAdd(sums[i], Whole::load(scale_ + at), Whole::load(bias_ + at));
    }
    if (residual_ != nullptr) {
      const float* const residual = residual_ + column;
#pragma GCC unroll 32
      for (int i = 0; i < count; ++i) {
        sums[i] = Add(sums[i],
                      lanes.load(residual + offset_of(i / vectors) + i % vectors * vector_length));
      }
    }
    activate_all(sums);
    float* const out = out_ + column;
#pragma GCC unroll 32
    for (int i = 0; i < count; i += vectors) {
      float* const pixel = out + offset_of(i / vectors);
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) {
        lanes.store(sums[i + j], pixel + j * vector_length);
      }
    }
  }

 private:
  template <int count>
  HWY_INLINE void activate_all(Vector (&sums)[count]) const {
    if (activation_ == Activation::relu || activation_ == Activation::relu6) {
      const float limit = activation_ == Activation::relu ? infinity : 6;
#pragma GCC unroll 32
      for (Vector& sum : sums) {
        sum = math::capped(math::relu(sum), limit);
      }
    } else if (activation_ == Activation::hardswish) {
#pragma GCC unroll 32
      for (Vector& sum : sums) {
        sum = Mul(sum, math::capped(math::relu(MulAdd(sum, splat(1.0F / 6), splat(0.5F))), 1));
      }
    } else if (activation_ != Activation::none) {
      HWY_ALIGN float spilled[count * vector_length];
#pragma GCC unroll 32
      for (int i = 0; i < count; ++i) {
        Whole::store(sums[i], spilled + i * vector_length);
      }
      activate(activation_, spilled, 1, count * vector_length, 0);
#pragma GCC unroll 32
      for (int i = 0; i < count; ++i) {
        sums[i] = Whole::load(spilled + i * vector_length);
      }
    }
  }

  HWY_ALIGN float scale_[panel_width];
  HWY_ALIGN float bias_[panel_width];
  float* out_;
  const float* residual_;
  Activation activation_;
};

}  // namespace keyrail::cpu::HWY_NAMESPACE::convolution
