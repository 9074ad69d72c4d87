// Sums, products and extremes of arrays and of the columns of tiles.

namespace keyrail::cpu::HWY_NAMESPACE {

// Each fold has an identity, a way to join two vectors, and a way to join the lanes of one.

struct Sum {
  static constexpr float identity = 0.0F;
  static HWY_INLINE Vector join(Vector a, Vector b) { return Add(a, b); }
  static HWY_INLINE float total(Vector x) { return GetLane(SumOfLanes(Floats(), x)); }
};

struct Product {
  static constexpr float identity = 1.0F;
  static HWY_INLINE Vector join(Vector a, Vector b) { return Mul(a, b); }
  static HWY_INLINE float total(Vector x) {
    float lanes[hn::MaxLanes(Floats())];
    Whole::store(x, lanes);
    float product = identity;
    for (int64_t i = 0; i < lane_count(); ++i) {
      product *= lanes[i];
    }
    return product;
  }
};

HWY_INLINE float unless_nan(Vector x, Vector extreme) {
  return hn::AllFalse(Floats(), IsNaN(x)) ? GetLane(extreme)
                                          : std::numeric_limits<float>::quiet_NaN();
}

struct Greatest {
  static constexpr float identity = -infinity;
  static HWY_INLINE Vector join(Vector a, Vector b) { return math::maximum(a, b); }
  static HWY_INLINE float total(Vector x) { return unless_nan(x, MaxOfLanes(Floats(), x)); }
};

struct Least {
  static constexpr float identity = infinity;
  static HWY_INLINE Vector join(Vector a, Vector b) { return math::minimum(a, b); }
  static HWY_INLINE float total(Vector x) { return unless_nan(x, MinOfLanes(Floats(), x)); }
};

/// Folds `term(i, lanes)` over the vectors of `count` elements. Each stretch starts afresh, which
/// keeps a long sum accurate and lets the processor work on the next before the last is done.
template <class Fold, class Term>
HWY_INLINE float fold_terms(int64_t count, const Term& term) {
  const Vector identity = splat(Fold::identity);
  const int64_t stretch = 8 * lane_count();
  const int64_t block = 32 * stretch;
  Vector all = identity;
  for (int64_t first = 0; first < count; first += block) {
    const int64_t last = std::min(first + block, count);
    Vector in_block = identity;
    for (int64_t begin = first; begin < last; begin += stretch) {
      Vector in_stretch = identity;
      for_each_vector(
          begin, std::min(begin + stretch, last), [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
            in_stretch = Fold::join(in_stretch, lanes.or_else(term(i, lanes), identity));
          });
      in_block = Fold::join(in_block, in_stretch);
    }
    all = Fold::join(all, in_block);
  }
  return Fold::total(all);
}

template <class Fold>
float fold_array(const float* in, int64_t count) {
  return fold_terms<Fold>(
      count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA { return lanes.load(in + i); });
}

template <class Fold>
void fold_line(void* out, const void* in, int64_t count) {
  *static_cast<float*>(out) = fold_array<Fold>(static_cast<const float*>(in), count);
}

template <class Fold>
void fold_columns(void* out, const void* in, Extent extent, int64_t row_step) {
  for_each_vector(0, extent.columns, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    const float* const top = static_cast<const float*>(in) + i;
    Vector folded = splat(Fold::identity);
    for (int64_t row = 0; row < extent.rows; ++row) {
      folded = Fold::join(folded, lanes.load(top + row * row_step));
    }
    lanes.store(folded, static_cast<float*>(out) + i);
  });
}

inline void add_folds(Routines& routines) {
  routines.sum = {fold_line<Sum>, fold_columns<Sum>};
  routines.product = {fold_line<Product>, fold_columns<Product>};
  routines.max = {fold_line<Greatest>, fold_columns<Greatest>};
  routines.min = {fold_line<Least>, fold_columns<Least>};
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
