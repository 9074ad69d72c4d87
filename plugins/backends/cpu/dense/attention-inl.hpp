// The inner loops of attention, which takes the keys a block at a time and keeps a running softmax.
//
// Note [Strips]
// Queries are taken in strips, one to a lane, and so the scores and the results are transposed.
// The keys and the values are then the left sides of the two products, which read any strides in
// place, and the softmax runs down the lanes with no sums across them.

namespace keyrail::cpu::HWY_NAMESPACE::dense {

inline constexpr int64_t strip_width = 2 * vector_length;
inline constexpr int64_t block_keys = 16 * tile_rows;
// So few queries would leave most lanes of a strip idle, and are taken as rows.
inline constexpr int64_t few_queries = 4;
inline constexpr int64_t scores_room = block_keys * strip_width;

// e^x for x up to 0, or NaN. What would be subnormal is 0.
HWY_INLINE Vector decay(Vector x) {
  const Vector rounder = splat(0x1.8p23F + 127);
  const Vector shifted = MulAdd(x, splat(1.44269504F), rounder);
  const Vector n = Sub(shifted, rounder);
  const Vector r = NegMulAdd(n, splat(math::ln2_low), NegMulAdd(n, splat(math::ln2_high), x));
  const Vector power = BitCast(Floats(), hn::ShiftLeft<23>(BitCast(Words(), shifted)));
  return IfThenZeroElse(Lt(x, splat(-87.0F)), Mul(math::small_exp(r), power));
}

// What to subtract from scores whose greatest is `peak`. They may all be masked.
HWY_INLINE Vector origin_for(Vector peak) {
  return IfThenZeroElse(Eq(peak, splat(-infinity)), peak);
}

// A query that sees no key gives zeros.
HWY_INLINE Vector inverse_of(Vector total) {
  return IfThenZeroElse(Eq(total, splat(0)), Div(splat(1), total));
}

// The keys after which a mask hides all from these queries.
template <class T>
int64_t keys_before_hidden(Matrices<const T> mask, int64_t queries, int64_t keys, T hidden) {
  int64_t seen = 0;
  for (int64_t query = mask.row_stride == 0 ? 0 : queries - 1; query >= 0; --query) {
    int64_t end = keys;
    while (end > seen && mask.at(query, end - 1) == hidden) {
      --end;
    }
    seen = end;
  }
  return seen;
}

// At least one, so that every query gets a result.
inline int64_t keys_seen(const HeadAttention& head, int64_t first, int64_t queries) {
  int64_t seen = head.keys;
  if (head.first_sees > 0) {
    seen = std::min(seen, head.first_sees + first + queries - 1);
  } else if (head.allowed.data != nullptr) {
    seen = keys_before_hidden(head.allowed.from(0, first, 0), queries, seen, false);
  } else if (head.added.data != nullptr) {
    seen = keys_before_hidden(head.added.from(0, first, 0), queries, seen, -infinity);
  }
  return std::max<int64_t>(seen, 1);
}

// The scores of some queries for some keys.
struct Block {
  Matrices<float> scores;
  int64_t first_query;
  int64_t queries;
  int64_t first_key;
  int64_t keys;
};

// Applies a causal or a boolean mask.
inline void hide(const HeadAttention& head, const Block& block) {
  if (head.first_sees > 0) {
    const int64_t first_hidden = head.first_sees + block.first_query - block.first_key;
    for (int64_t i = 0; i < std::min(block.queries, block.keys - first_hidden); ++i) {
      for (int64_t key = std::max<int64_t>(first_hidden + i, 0); key < block.keys; ++key) {
        block.scores.at(i, key) = -infinity;
      }
    }
  } else if (head.allowed.data != nullptr) {
    const Matrices<const bool> allowed = head.allowed.from(0, block.first_query, block.first_key);
    for (int64_t i = 0; i < block.queries; ++i) {
      const bool* const row = &allowed.at(i, 0);
      const void* const start = allowed.column_stride == 1 ? std::memchr(row, 0, block.keys) : row;
      for (int64_t key = start != nullptr ? static_cast<const bool*>(start) - row : block.keys;
           key < block.keys; ++key) {
        // As a byte, since a view of another dtype may hold any.
        const bool is_seen = reinterpret_cast<const uint8_t&>(allowed.at(i, key)) != 0;
        block.scores.at(i, key) = is_seen ? block.scores.at(i, key) : -infinity;
      }
    }
  }
}

HWY_INLINE void scale_rows(float* data, int64_t rows, Vector factor) {
  for (int64_t i = 0; i < rows; ++i, data += strip_width) {
    Whole::store(Mul(Whole::load(data), factor), data);
  }
}

// See Note [Strips]. Each of its arrays has rows of `strip_width`.
class Strip {
 public:
  static int64_t room_for(int64_t features, int64_t value_features) {
    return (features + value_features + 2) * strip_width;
  }

  Strip() = default;
  Strip(const HeadAttention& head, int64_t first, float* room)
      : head_(&head),
        first_(first),
        queries_(std::min(strip_width, head.queries - first)),
        lanes_(divide_up(queries_, vector_length) * vector_length),
        seen_(keys_seen(head, first, queries_)),
        peaks_(room),
        totals_(room + strip_width),
        query_(room + 2 * strip_width),
        sums_(query_ + head.features * strip_width) {
    copy_padded(query_, strip_width, head.query.from(0, first, 0).transposed(), head.features,
                queries_);
  }

  /// Takes the block that starts at `first_key`. The first is at 0.
  void take_keys(int64_t first_key, float* scores) const {
    const int64_t keys = std::min(block_keys, seen_ - first_key);
    if (keys <= 0) {
      return;
    }
    score(first_key, keys, scores);
    for (int64_t lane = 0; lane < lanes_; lane += vector_length) {
      weigh(lane, scores + lane, keys, first_key == 0);
    }
    const Matrices<float> sums{sums_, strip_width};
    multiply_by_panels({{.rows = head_->value_features,
                         .columns = lanes_,
                         .depth = keys,
                         .left = head_->value.from(0, first_key, 0).transposed(),
                         .right = {scores, strip_width},
                         .out = sums,
                         .addend = first_key == 0 ? Matrices<float>() : sums}});
  }

  void finish() const {
    for (int64_t lane = 0; lane < lanes_; lane += vector_length) {
      scale_rows(sums_ + lane, head_->value_features, inverse_of(Whole::load(totals_ + lane)));
    }
    copy_to_rows(&head_->out.at(first_, 0), head_->out.row_stride, {sums_, 1, strip_width},
                 queries_, head_->value_features);
  }

 private:
  void score(int64_t first_key, int64_t keys, float* scores) const {
    const Matrices<float> by_key{scores, strip_width};
    const bool has_addend = head_->added.data != nullptr;
    if (has_addend) {
      copy_padded(scores, strip_width, head_->added.from(0, first_, first_key).transposed(), keys,
                  queries_);
    }
    multiply_by_panels({{.rows = keys,
                         .columns = lanes_,
                         .depth = head_->features,
                         .left = head_->key.from(0, first_key, 0),
                         .right = {query_, strip_width},
                         .out = by_key,
                         .addend = has_addend ? by_key : Matrices<float>(),
                         .alpha = head_->scale}});
    hide(*head_, {by_key.transposed(), first_, queries_, first_key, keys});
  }

  // Scores become weights, and what is summed so far shrinks to their scale. A NaN that Max misses
  // reaches the results through the total.
  void weigh(int64_t lane, float* scores, int64_t keys, bool is_first) const {
    const Vector before = is_first ? splat(-infinity) : Whole::load(peaks_ + lane);
    Vector peak = before;
    for (int64_t key = 0; key < keys; ++key) {
      peak = Max(peak, Whole::load(scores + key * strip_width));
    }
    const Vector origin = origin_for(peak);
    Vector total = splat(0);
    for (int64_t key = 0; key < keys; ++key, scores += strip_width) {
      const Vector weights = decay(Sub(Whole::load(scores), origin));
      Whole::store(weights, scores);
      total = Add(total, weights);
    }
    if (!is_first) {
      const Vector shrink = decay(Sub(before, origin));
      total = MulAdd(Whole::load(totals_ + lane), shrink, total);
      scale_rows(sums_ + lane, head_->value_features, shrink);
    }
    Whole::store(peak, peaks_ + lane);
    Whole::store(total, totals_ + lane);
  }

  const HeadAttention* head_;
  int64_t first_;
  int64_t queries_;
  int64_t lanes_;
  int64_t seen_;
  float* peaks_;
  float* totals_;
  float* query_;
  float* sums_;
};

// Several strips share each block of keys while it is in the cache.
inline constexpr int64_t most_strips = 8;

inline int64_t queries_within(int64_t room, int64_t features, int64_t value_features) {
  const int64_t strips = (room - scores_room) / Strip::room_for(features, value_features);
  return std::clamp<int64_t>(strips, 0, most_strips) * strip_width;
}

inline void attend_in_strips(const HeadAttention& head, float* room) {
  const int64_t count = divide_up(head.queries, strip_width);
  const int64_t strip_room = Strip::room_for(head.features, head.value_features);
  std::array<Strip, most_strips> strips;
  for (int64_t i = 0; i < count; ++i) {
    strips[i] = Strip(head, i * strip_width, room + scores_room + i * strip_room);
  }
  for (int64_t key = 0; key < head.keys; key += block_keys) {
    for (int64_t i = 0; i < count; ++i) {
      strips[i].take_keys(key, room);
    }
  }
  for (int64_t i = 0; i < count; ++i) {
    strips[i].finish();
  }
}

// The running softmax of one query whose scores and results are plain rows.
class Line {
 public:
  /// Scores become weights, and `sums` shrinks to their scale unless it is null.
  HWY_INLINE void weigh(float* scores, int64_t keys, float* sums, int64_t length) {
    Vector peak = splat(peak_);
    for_each_vector(0, keys, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      peak = Max(peak, lanes.or_else(lanes.load(scores + i), peak));
    });
    peak = MaxOfLanes(Floats(), peak);
    const Vector origin = origin_for(peak);
    Vector total = splat(0);
    for_each_vector(0, keys, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
      const Vector weights = decay(Sub(lanes.load(scores + i), origin));
      lanes.store(weights, scores + i);
      total = Add(total, lanes.or_else(weights, splat(0)));
    });
    if (sums != nullptr) {
      const Vector shrink = decay(Sub(splat(peak_), origin));
      total_ *= GetLane(shrink);
      scale(sums, length, shrink);
    }
    peak_ = GetLane(peak);
    total_ += GetLane(SumOfLanes(Floats(), total));
  }

  HWY_INLINE void finish(float* sums, int64_t length) const {
    scale(sums, length, inverse_of(splat(total_)));
  }

 private:
  static HWY_INLINE void scale(float* sums, int64_t length, Vector factor) {
    for (int64_t i = 0; i < length; i += vector_length) {
      Whole::store(Mul(Whole::load(sums + i), factor), sums + i);
    }
  }

  float peak_ = -infinity;
  float total_ = 0;
};

inline void attend_in_lines(const HeadAttention& head, float* room) {
  constexpr int64_t line_keys = scores_room / few_queries;
  const Matrices<float> scores{room, line_keys};
  const bool has_addend = head.added.data != nullptr;
  const int64_t seen = keys_seen(head, 0, head.queries);
  std::array<Line, few_queries> lines;
  for (int64_t first = 0; first < seen; first += line_keys) {
    const int64_t keys = std::min(line_keys, seen - first);
    if (has_addend) {
      copy_to_rows(room, line_keys, head.added.from(0, 0, first), head.queries, keys);
    }
    multiply_by_columns({.rows = head.queries,
                         .columns = keys,
                         .depth = head.features,
                         .left = head.query,
                         .right = head.key.from(0, first, 0).transposed(),
                         .out = scores,
                         .addend = has_addend ? scores : Matrices<float>(),
                         .alpha = head.scale},
                        {});
    hide(head, {scores, 0, head.queries, first, keys});
    for (int64_t i = 0; i < head.queries; ++i) {
      lines[i].weigh(&scores.at(i, 0), keys, first == 0 ? nullptr : &head.out.at(i, 0),
                     head.value_features);
    }
    multiply_by_panels({{.rows = head.queries,
                         .columns = head.value_features,
                         .depth = keys,
                         .left = scores,
                         .right = head.value.from(0, first, 0),
                         .out = head.out,
                         .addend = first == 0 ? Matrices<float>() : head.out},
                        panel_width});
  }
  for (int64_t i = 0; i < head.queries; ++i) {
    lines[i].finish(&head.out.at(i, 0), head.value_features);
  }
}

inline void attend(const HeadAttention& head, float* room) {
  const bool has_plain_rows = head.query.column_stride == 1 && head.key.column_stride == 1 &&
                              head.value.column_stride == 1 &&
                              head.value_features % vector_length == 0;
  if (head.queries <= few_queries && has_plain_rows) {
    attend_in_lines(head, room);
  } else {
    attend_in_strips(head, room);
  }
}

}  // namespace keyrail::cpu::HWY_NAMESPACE::dense
