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

// Cheaper than Greatest and Least, but they may miss a NaN.
struct Peak {
  static constexpr float identity = -infinity;
  static HWY_INLINE Vector join(Vector a, Vector b) { return Max(a, b); }
  static HWY_INLINE float total(Vector x) { return GetLane(MaxOfLanes(Floats(), x)); }
};

struct Trough {
  static constexpr float identity = infinity;
  static HWY_INLINE Vector join(Vector a, Vector b) { return Min(a, b); }
  static HWY_INLINE float total(Vector x) { return GetLane(MinOfLanes(Floats(), x)); }
};

template <class Fold>
HWY_INLINE Vector join_four(Vector a, Vector b, Vector c, Vector d) {
  return Fold::join(Fold::join(a, b), Fold::join(c, d));
}

// How to read most of an array four vectors at a time. A long one is read at four distant places,
// since memory delivers several streams faster than one.
struct Fours {
  HWY_INLINE explicit Fours(int64_t count)
      : steps(count / (4 * lane_count())),
        apart(count >= 8192 ? steps * lane_count() : lane_count()),
        advance(count >= 8192 ? lane_count() : 4 * lane_count()) {}

  HWY_INLINE int64_t covered() const { return 4 * lane_count() * steps; }

  int64_t steps;
  int64_t apart;
  int64_t advance;
};

/// Folds `term(i, lanes)` over the vectors of `count` elements. Terms are joined in fours, so that
/// the processor need not wait for each join, and in blocks, which keeps a long sum accurate.
template <class Fold, class Term>
HWY_INLINE float fold_terms(int64_t count, const Term& term) {
  const Vector identity = splat(Fold::identity);
  const Fours fours(count);
  const int64_t apart = fours.apart;
  Vector all = identity;
  for (int64_t i = 0, last = fours.steps * fours.advance; i < last;) {
    Vector block = identity;
    for (const int64_t end = std::min(i + 32 * fours.advance, last); i < end; i += fours.advance) {
      block = Fold::join(
          block, join_four<Fold>(term(i, Whole()), term(i + apart, Whole()),
                                 term(i + 2 * apart, Whole()), term(i + 3 * apart, Whole())));
    }
    all = Fold::join(all, block);
  }
  for_each_vector(fours.covered(), count, [&](int64_t i, auto rest) KEYRAIL_VECTOR_LAMBDA {
    all = Fold::join(all, rest.or_else(term(i, rest), identity));
  });
  return Fold::total(all);
}

template <class Fold, auto term = math::same>
HWY_INLINE float fold_array(const float* in, int64_t count) {
  return fold_terms<Fold>(
      count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA { return term(lanes.load(in + i)); });
}

template <class Fold, auto term>
void fold_line(void* out, const void* in, int64_t count) {
  *static_cast<float*>(out) = fold_array<Fold, term>(static_cast<const float*>(in), count);
}

// A sum on the side shows whether the cheap fold can have met a NaN.
template <class Exact, class Cheap>
void extreme_of_line(void* out, const void* in, int64_t count) {
  const auto* const elements = static_cast<const float*>(in);
  const Fours fours(count);
  Vector extreme = splat(Cheap::identity);
  Vector sum = splat(0.0F);
  for (int64_t step = 0; step < fours.steps; ++step) {
    const float* const first = elements + step * fours.advance;
    const Vector a = Whole::load(first);
    const Vector b = Whole::load(first + fours.apart);
    const Vector c = Whole::load(first + 2 * fours.apart);
    const Vector d = Whole::load(first + 3 * fours.apart);
    extreme = Cheap::join(extreme, join_four<Cheap>(a, b, c, d));
    sum = Add(sum, join_four<Sum>(a, b, c, d));
  }
  const int64_t done = hn::AllFalse(Floats(), IsNaN(sum)) ? fours.covered() : 0;
  for_each_vector(done, count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    extreme = Exact::join(extreme, lanes.or_else(lanes.load(elements + i), extreme));
  });
  *static_cast<float*>(out) = Exact::total(extreme);
}

/// Folds one vector from each of `rows` rows, as a tree.
template <class Fold, auto term, int64_t rows, class Lanes>
HWY_INLINE Vector fold_down(const float* top, int64_t apart, Lanes lanes) {
  if constexpr (rows == 1) {
    return term(lanes.load(top));
  } else {
    return Fold::join(fold_down<Fold, term, rows / 2>(top, apart, lanes),
                      fold_down<Fold, term, rows / 2>(top + rows / 2 * apart, apart, lanes));
  }
}

// Eight rows at a time, from eight parts of the tile, and then those that are left.
template <class Fold, auto term>
void fold_columns(void* out, const void* in, Extent extent, int64_t row_step) {
  auto* const results = static_cast<float*>(out);
  const int64_t part = extent.rows / 8;
  const auto add_rows = [&]<int64_t rows>(int64_t row) KEYRAIL_VECTOR_LAMBDA {
    const float* const top = static_cast<const float*>(in) + row * row_step;
    for_each_vector(0, extent.columns, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      const Vector folded = fold_down<Fold, term, rows>(top + i, part * row_step, lanes);
      lanes.store(row == 0 ? folded : Fold::join(lanes.load(results + i), folded), results + i);
    });
  };
  for (int64_t row = 0; row < part; ++row) {
    add_rows.template operator()<8>(row);
  }
  for (int64_t row = 8 * part; row < extent.rows; ++row) {
    add_rows.template operator()<1>(row);
  }
}

// Four rows at a time, from four parts of the tile. Past the end, the last row is taken again.
template <class Fold, auto term>
void fold_rows(void* out, const void* in, Extent extent, int64_t row_step) {
  const Vector identity = splat(Fold::identity);
  const int64_t part = (extent.rows + 3) / 4;
  for (int64_t first = 0; first < part; ++first) {
    [&]<size_t... k>(std::index_sequence<k...>) KEYRAIL_VECTOR_LAMBDA {
      const int64_t rows[] = {std::min(first + int64_t{k} * part, extent.rows - 1)...};
      const float* const lines[] = {static_cast<const float*>(in) + rows[k] * row_step...};
      Vector folded[] = {(void(k), identity)...};
      int64_t done = 0;
      for (; done + 4 * lane_count() <= extent.columns; done += 4 * lane_count()) {
        ((folded[k] = Fold::join(folded[k],
                                 fold_down<Fold, term, 4>(lines[k] + done, lane_count(), Whole()))),
         ...);
      }
      for_each_vector(done, extent.columns, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
        ((folded[k] =
              Fold::join(folded[k], lanes.or_else(term(lanes.load(lines[k] + i)), identity))),
         ...);
      });
      ((static_cast<float*>(out)[rows[k]] = Fold::total(folded[k])), ...);
    }
    (std::make_index_sequence<4>());
  }
}

inline void running_sums(float* out, const float* in, Extent extent) {
  const int64_t length = extent.columns;
  for (int64_t row = 0; row < extent.rows; ++row, in += length, out += length) {
    double total = 0;
    int64_t i = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    // Four at a time, so that the total waits for one addition in four.
    const hn::FixedTag<double, 4> wide;
    const hn::FixedTag<float, 4> narrow;
    auto totals = hn::Zero(wide);
    for (; i + 4 <= length; i += 4) {
      auto sums = PromoteTo(wide, hn::LoadU(narrow, in + i));
      sums = Add(sums, hn::ShiftLeftLanes<1>(wide, sums));
      sums = Add(sums, ConcatLowerLower(wide, hn::Broadcast<1>(sums), hn::Zero(wide)));
      hn::StoreU(DemoteTo(narrow, Add(totals, sums)), narrow, out + i);
      totals = Add(totals, ConcatUpperUpper(wide, hn::Broadcast<1>(sums), hn::Broadcast<1>(sums)));
    }
    total = GetLane(totals);
#endif
    for (; i < length; ++i) {
      total += in[i];
      out[i] = static_cast<float>(total);
    }
  }
}

template <class Fold, auto term = math::same>
inline constexpr Reducer reducer_of = {fold_line<Fold, term>, fold_columns<Fold, term>,
                                       fold_rows<Fold, term>};

inline void add_folds(Routines& routines) {
  routines.sum = reducer_of<Sum>;
  routines.sum_of_squares = reducer_of<Sum, math::square>;
  routines.product = reducer_of<Product>;
  routines.max = {extreme_of_line<Greatest, Peak>, fold_columns<Greatest, math::same>};
  routines.min = {extreme_of_line<Least, Trough>, fold_columns<Least, math::same>};
  routines.running_sums = running_sums;
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
