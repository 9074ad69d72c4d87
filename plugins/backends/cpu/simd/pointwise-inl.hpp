// Row functions from functions of vectors.

namespace keyrail::cpu::HWY_NAMESPACE {

using Bytes = hn::Rebind<uint8_t, Floats>;

using Spare = float[hn::MaxLanes(Floats())];

// One input of a row. A repeated element is spread over a vector's worth of memory, and every index
// is masked to 0, so that the loop has no branch.
class Source {
 public:
  HWY_INLINE Source(const Row& row, size_t input, Spare& spare)
      : elements_(static_cast<const float*>(row.inputs[input])), mask_(-row.steps[input]) {
    if (mask_ == 0) {
      Whole::store(splat(*elements_), spare);
      elements_ = spare;
    }
  }

  template <class Lanes>
  HWY_INLINE Vector at(int64_t i, Lanes lanes) const {
    fetch_ahead(elements_ + (i & mask_));
    return lanes.load(elements_ + (i & mask_));
  }

 private:
  const float* elements_;
  int64_t mask_;
};

template <class Lanes>
HWY_INLINE void put(Vector values, void* out, int64_t i, Lanes lanes) {
  fetch_ahead(static_cast<float*>(out) + i);
  lanes.store(values, static_cast<float*>(out) + i);
}

template <class Lanes>
HWY_INLINE void put_bools(Mask truths, void* out, int64_t i, Lanes lanes) {
  const auto ones = IfThenElseZero(RebindMask(Integers(), truths), hn::Set(Integers(), 1));
  lanes.store(DemoteTo(Bytes(), ones), Bytes(), static_cast<uint8_t*>(out) + i);
}

template <auto function>
HWY_NOINLINE void unary_row(const Row& row) {
  void* const out = row.out;
  HWY_ALIGN Spare spare;
  const Source x(row, 0, spare);
  for_each_vector(0, row.count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    put(function(x.at(i, lanes)), out, i, lanes);
  });
}

template <auto function>
HWY_NOINLINE void binary_row(const Row& row) {
  void* const out = row.out;
  HWY_ALIGN Spare spares[2];
  const Source a(row, 0, spares[0]);
  const Source b(row, 1, spares[1]);
  for_each_vector(0, row.count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    put(function(a.at(i, lanes), b.at(i, lanes)), out, i, lanes);
  });
}

// Where a function is only an instruction or two, the loop's own work is most of the time. So whole
// blocks of the commonest rows get a loop with no masks, which fetches ahead once for a cache line.
inline constexpr int64_t quick_block = 32;

/// Stores `value(i)` over the whole blocks, and gives the rest of the row, which may be empty.
template <size_t stepping_inputs, class Value>
HWY_INLINE Row put_blocks(const Row& row, const Value& value) {
  Row rest = row;
  auto* const out = static_cast<float*>(row.out);
  const int64_t covered = row.count / quick_block * quick_block;
  for (int64_t block = 0; block < covered; block += quick_block) {
#pragma GCC unroll 2
    for (int64_t line = 0; line < quick_block; line += 16) {
      fetch_ahead(out + block + line);
#pragma GCC unroll 2
      for (size_t input = 0; input < stepping_inputs; ++input) {
        fetch_ahead(static_cast<const float*>(rest.inputs[input]) + block + line);
      }
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < quick_block; i += lane_count()) {
      Whole::store(value(block + i), out + block + i);
    }
  }
  rest.out = out + covered;
  rest.count -= covered;
  for (size_t input = 0; input < stepping_inputs; ++input) {
    rest.inputs[input] = static_cast<const float*>(rest.inputs[input]) + covered;
  }
  return rest;
}

template <auto function>
void cheap_unary_row(const Row& row) {
  if (row.count < quick_block || row.steps[0] == 0) {
    return unary_row<function>(row);
  }
  const auto* const x = static_cast<const float*>(row.inputs[0]);
  unary_row<function>(put_blocks<1>(
      row, [&](int64_t i) KEYRAIL_VECTOR_LAMBDA { return function(Whole::load(x + i)); }));
}

/// put_blocks for `function(a, b, numbers...)`, where a is an array and b an array or a number.
template <auto function, class... Numbers>
HWY_INLINE Row put_blocks_of_pairs(const Row& row, Numbers... numbers) {
  const auto* const a = static_cast<const float*>(row.inputs[0]);
  const auto* const b = static_cast<const float*>(row.inputs[1]);
  const Vector first = splat(*b);
  const auto with_number = [&](int64_t i) KEYRAIL_VECTOR_LAMBDA {
    return function(Whole::load(a + i), first, numbers...);
  };
  const auto with_array = [&](int64_t i) KEYRAIL_VECTOR_LAMBDA {
    return function(Whole::load(a + i), Whole::load(b + i), numbers...);
  };
  return row.steps[1] == 0 ? put_blocks<1>(row, with_number) : put_blocks<2>(row, with_array);
}

template <auto function>
void cheap_binary_row(const Row& row) {
  if (row.count < quick_block || row.steps[0] == 0) {
    return binary_row<function>(row);
  }
  binary_row<function>(put_blocks_of_pairs<function>(row));
}

template <auto function>
HWY_NOINLINE void ternary_row(const Row& row) {
  void* const out = row.out;
  HWY_ALIGN Spare spares[3];
  const Source a(row, 0, spares[0]);
  const Source b(row, 1, spares[1]);
  const Source c(row, 2, spares[2]);
  for_each_vector(0, row.count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    put(function(a.at(i, lanes), b.at(i, lanes), c.at(i, lanes)), out, i, lanes);
  });
}

// For rows whose last input is a number: a bound, or `alpha`.
template <auto function>
void cheap_ternary_row(const Row& row) {
  if (row.count < quick_block || row.steps[0] == 0 || row.steps[2] != 0) {
    return ternary_row<function>(row);
  }
  const Vector last = splat(*static_cast<const float*>(row.inputs[2]));
  ternary_row<function>(put_blocks_of_pairs<function>(row, last));
}

template <auto function>
void comparison_row(const Row& row) {
  void* const out = row.out;
  HWY_ALIGN Spare spares[2];
  const Source a(row, 0, spares[0]);
  const Source b(row, 1, spares[1]);
  for_each_vector(0, row.count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    put_bools(function(a.at(i, lanes), b.at(i, lanes)), out, i, lanes);
  });
}

inline void where_row(const Row& row) {
  void* const out = row.out;
  const auto* const conditions = static_cast<const uint8_t*>(row.inputs[0]);
  const bool repeats = row.steps[0] == 0;
  HWY_ALIGN Spare spares[2];
  const Source a(row, 1, spares[0]);
  const Source b(row, 2, spares[1]);
  for_each_vector(0, row.count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    const auto bytes =
        repeats ? hn::Set(Bytes(), *conditions) : lanes.load(Bytes(), conditions + i);
    const auto is_false = Eq(PromoteTo(Integers(), bytes), hn::Zero(Integers()));
    put(IfThenElse(RebindMask(Floats(), is_false), b.at(i, lanes), a.at(i, lanes)), out, i, lanes);
  });
}

inline void add_pointwise(Routines& routines) {
  routines.copy = cheap_unary_row<math::same>;
  routines.abs = cheap_unary_row<math::abs>;
  routines.neg = cheap_unary_row<math::neg>;
  routines.exp = unary_row<math::exp>;
  routines.expm1 = unary_row<math::expm1>;
  routines.log = unary_row<math::log>;
  routines.log1p = unary_row<math::log1p>;
  routines.sqrt = unary_row<math::sqrt>;
  routines.sin = unary_row<math::sin>;
  routines.cos = unary_row<math::cos>;
  routines.tanh = unary_row<math::tanh>;
  routines.erf = unary_row<math::erf>;
  routines.floor = cheap_unary_row<math::floor>;
  routines.ceil = cheap_unary_row<math::ceil>;
  routines.round = unary_row<math::round>;
  routines.trunc = cheap_unary_row<math::trunc>;
  routines.reciprocal = cheap_unary_row<math::reciprocal>;
  routines.rsqrt = unary_row<math::rsqrt>;
  routines.square = cheap_unary_row<math::square>;
  routines.cube = cheap_unary_row<math::cube>;
  routines.relu = cheap_unary_row<math::relu>;
  routines.sigmoid = unary_row<math::sigmoid>;
  routines.silu = unary_row<math::silu>;
  routines.gelu = unary_row<math::gelu>;
  routines.gelu_tanh = unary_row<math::gelu_tanh>;
  routines.hardsigmoid = unary_row<math::hardsigmoid>;
  routines.hardswish = unary_row<math::hardswish>;

  routines.add = cheap_binary_row<math::add>;
  routines.sub = cheap_binary_row<math::sub>;
  routines.mul = cheap_binary_row<math::mul>;
  routines.div = cheap_binary_row<math::div>;
  routines.pow = binary_row<math::pow>;
  routines.maximum = cheap_binary_row<math::maximum>;
  routines.minimum = cheap_binary_row<math::minimum>;
  routines.leaky_relu = binary_row<math::leaky_relu>;
  routines.clamp = cheap_ternary_row<math::clamp>;
  routines.add_product = cheap_ternary_row<math::add_product>;

  routines.equal = comparison_row<math::equal>;
  routines.not_equal = comparison_row<math::not_equal>;
  routines.less = comparison_row<math::less>;
  routines.less_equal = comparison_row<math::less_equal>;
  routines.where = where_row;
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
