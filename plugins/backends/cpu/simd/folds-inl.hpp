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

/// Folds `term(i, lanes)` over the vectors of `count` elements. Terms are joined in fours, so that
/// the processor need not wait for each join, and in blocks, which keeps a long sum accurate.
template <class Fold, class Term>
HWY_INLINE float fold_terms(int64_t count, const Term& term) {
  const Vector identity = splat(Fold::identity);
  const int64_t lanes = lane_count();
  Vector all = identity;
  int64_t done = 0;
  while (done + 4 * lanes <= count) {
    Vector block = identity;
    for (const int64_t end = std::min(done + 128 * lanes, count); done + 4 * lanes <= end;
         done += 4 * lanes) {
      const Vector low = Fold::join(term(done, Whole()), term(done + lanes, Whole()));
      const Vector high =
          Fold::join(term(done + 2 * lanes, Whole()), term(done + 3 * lanes, Whole()));
      block = Fold::join(block, Fold::join(low, high));
    }
    all = Fold::join(all, block);
  }
  for_each_vector(done, count, [&](int64_t i, auto rest) KEYRAIL_VECTOR_LAMBDA {
    all = Fold::join(all, rest.or_else(term(i, rest), identity));
  });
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

// A few rows at a time, since the processor can fetch ahead along only so many.
template <class Fold>
void fold_columns(void* out, const void* in, Extent extent, int64_t row_step) {
  constexpr int64_t rows_at_once = 8;
  auto* const results = static_cast<float*>(out);
  for (int64_t first = 0; first < extent.rows; first += rows_at_once) {
    const float* const top = static_cast<const float*>(in) + first * row_step;
    const int64_t rows = std::min(rows_at_once, extent.rows - first);
    for_each_vector(0, extent.columns, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      Vector folded = splat(Fold::identity);
      for (int64_t row = 0; row < rows; ++row) {
        folded = Fold::join(folded, lanes.load(top + row * row_step + i));
      }
      lanes.store(first == 0 ? folded : Fold::join(lanes.load(results + i), folded), results + i);
    });
  }
}

inline void add_folds(Routines& routines) {
  routines.sum = {fold_line<Sum>, fold_columns<Sum>};
  routines.product = {fold_line<Product>, fold_columns<Product>};
  routines.max = {fold_line<Greatest>, fold_columns<Greatest>};
  routines.min = {fold_line<Least>, fold_columns<Least>};
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
