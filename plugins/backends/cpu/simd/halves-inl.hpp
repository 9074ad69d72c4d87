// Conversions between float32 and the 16-bit floats, with the same results as the SDK's.

namespace keyrail::cpu::HWY_NAMESPACE {

using Shorts = hn::Rebind<uint16_t, Floats>;

template <auto widen>
void widening_row(const Row& row) {
  auto* const out = static_cast<float*>(row.out);
  const auto* const in = static_cast<const uint16_t*>(row.inputs[0]);
  for_each_vector(0, row.count, [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    lanes.store(widen(lanes.load(Shorts(), in + i)), out + i);
  });
}

template <auto narrow>
void narrowing_row(const Row& row) {
  auto* const out = static_cast<uint16_t*>(row.out);
  const auto* const in = static_cast<const float*>(row.inputs[0]);
  const auto convert = [&](int64_t i, auto lanes) KEYRAIL_VECTOR_LAMBDA {
    lanes.store(narrow(lanes.load(in + i)), Shorts(), out + i);
  };
  // A cache line of results at a time.
  int64_t done = 0;
  for (const int64_t count = row.count; done + 32 <= count; done += 32) {
    fetch_ahead(in + done, 2048);
    fetch_ahead(in + done + 16, 2048);
    fetch_ahead(out + done);
#pragma GCC unroll 4
    for (int64_t i = 0; i < 32; i += lane_count()) {
      convert(done + i, Whole());
    }
  }
  for_each_vector(done, row.count, convert);
}

HWY_INLINE Vector widen_bfloat16(hn::Vec<Shorts> bits) {
  return BitCast(Floats(), hn::ShiftLeft<16>(PromoteTo(Words(), bits)));
}

HWY_INLINE hn::Vec<Shorts> narrow_to_bfloat16(Vector x) {
  const auto bits = BitCast(Words(), x);
  const auto is_odd = And(hn::ShiftRight<16>(bits), hn::Set(Words(), 1U));
  const auto rounded = hn::ShiftRight<16>(Add(Add(bits, is_odd), hn::Set(Words(), 0x7fffU)));
  const auto result = IfThenElse(RebindMask(Words(), IsNaN(x)), hn::Set(Words(), 0x7fc0U), rounded);
  return DemoteTo(Shorts(), BitCast(Integers(), result));
}

// Where the processor does not convert float16, Highway truncates, and knows no infinity or NaN.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

using Halves = hn::Rebind<hwy::float16_t, Floats>;

HWY_INLINE Vector widen_float16(hn::Vec<Shorts> bits) {
  return PromoteTo(Floats(), BitCast(Halves(), bits));
}
HWY_INLINE hn::Vec<Shorts> narrow_to_float16(Vector x) {
  return BitCast(Shorts(), DemoteTo(Halves(), x));
}

inline constexpr RowFunction from_float16 = widening_row<widen_float16>;
inline constexpr RowFunction to_float16 = narrowing_row<narrow_to_float16>;

#else

template <class To, class From>
void converting_row(const Row& row) {
  for (int64_t i = 0; i < row.count; ++i) {
    static_cast<To*>(row.out)[i] = To(static_cast<const From*>(row.inputs[0])[i]);
  }
}

inline constexpr RowFunction from_float16 = converting_row<float, Float16>;
inline constexpr RowFunction to_float16 = converting_row<Float16, float>;

#endif

inline void add_halves(Routines& routines) {
  routines.from_float16 = from_float16;
  routines.to_float16 = to_float16;
  routines.from_bfloat16 = widening_row<widen_bfloat16>;
  routines.to_bfloat16 = narrowing_row<narrow_to_bfloat16>;
}

}  // namespace keyrail::cpu::HWY_NAMESPACE
