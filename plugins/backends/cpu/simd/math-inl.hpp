// Functions of one vector, right for every float. Highway's own hold only on stated ranges, and say
// nothing of NaN, infinities and the sign of zero.

namespace keyrail::cpu::HWY_NAMESPACE::math {

HWY_INLINE Vector keep_nan(Vector x, Vector result) { return IfThenElse(IsNaN(x), x, result); }

/// The lesser of `x` and `limit`, and `limit` for NaN.
HWY_INLINE Vector at_most(Vector x, float limit) {
  return IfThenElse(Lt(x, splat(limit)), x, splat(limit));
}

/// The same, but NaN for NaN.
HWY_INLINE Vector capped(Vector x, float limit) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  // This instruction gives its second operand if the two are equal or either is NaN.
  return Min(splat(limit), x);
#else
  return IfThenElse(Gt(x, splat(limit)), splat(limit), x);
#endif
}

/// Coefficients come highest power first.
template <class... Rest>
HWY_INLINE Vector polynomial(Vector x, float highest, Rest... rest) {
  Vector sum = splat(highest);
  ((sum = MulAdd(sum, x, splat(rest))), ...);
  return sum;
}

// ---- Order. NaN wins, and of two equals the first. ----

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
// These instructions give their second operand if the two are equal or either is NaN.
HWY_INLINE Vector maximum(Vector a, Vector b) { return keep_nan(b, Max(b, a)); }
HWY_INLINE Vector minimum(Vector a, Vector b) { return keep_nan(b, Min(b, a)); }
#else
HWY_INLINE Vector maximum(Vector a, Vector b) { return IfThenElse(Or(Lt(a, b), IsNaN(b)), b, a); }
HWY_INLINE Vector minimum(Vector a, Vector b) { return IfThenElse(Or(Gt(a, b), IsNaN(b)), b, a); }
#endif

HWY_INLINE Vector clamp(Vector x, Vector low, Vector high) {
  return minimum(maximum(x, low), high);
}

// ---- Rounding ----

HWY_INLINE Vector floor(Vector x) { return CopySign(Floor(x), x); }
HWY_INLINE Vector ceil(Vector x) { return CopySign(Ceil(x), x); }
HWY_INLINE Vector trunc(Vector x) { return CopySign(Trunc(x), x); }

// From 2^23 floats are whole, so the addition rounds. Highway's portable Round takes 0.49999997
// to 1.
HWY_INLINE Vector round(Vector x) {
  const Vector whole = splat(0x1p23F);
  return IfThenElse(Lt(Abs(x), whole), CopySign(Sub(Add(Abs(x), whole), whole), x), x);
}

// ---- Exponentials and logarithms ----

// Beyond these, e^x rounds to 0 and to infinity.
inline constexpr float exp_underflow = -104.0F;
inline constexpr float exp_overflow = 89.0F;

inline constexpr float ln2_high = 0x1.62e4p-1F;
inline constexpr float ln2_low = 1.42860682e-06F;

/// The minimax fit of e^r for |r| up to ln(2) / 2, times a power of two.
template <int times = 1>
HWY_INLINE Vector small_exp(Vector r) {
  return polynomial(r, times * 0.00139013061F, times * 0.00836316776F, times * 0.0416668542F,
                    times * 0.166665778F, times * 0.5F, times * 1.0F, times * 1.0F);
}

/// For x between the underflow and the overflow, or NaN. It takes a third fewer instructions than
/// Highway's Exp, and softmax and most activations spend their time here.
HWY_INLINE Vector bounded_exp(Vector x) {
  // x = n ln(2) + r. Adding the constant rounds n, and leaves n + 254 in the low bits.
  const Vector rounder = splat(0x1.8p23F + 254);
  const Vector shifted = MulAdd(x, splat(1.44269504F), rounder);
  const Vector n = Sub(shifted, rounder);
  const Vector fraction = small_exp(NegMulAdd(n, splat(ln2_low), NegMulAdd(n, splat(ln2_high), x)));

  // 2^n as two factors, since it may be too large or too small for one float.
  const auto exponents = BitCast(Words(), shifted);
  const auto first = hn::ShiftRight<1>(exponents);
  const auto second = Sub(exponents, first);
  return Mul(Mul(fraction, BitCast(Floats(), hn::ShiftLeft<23>(first))),
             BitCast(Floats(), hn::ShiftLeft<23>(second)));
}

/// For x up to the overflow. Masks put many lanes past the underflow, and some processors are very
/// slow to compute one.
HWY_INLINE Vector exp_below_overflow(Vector x) {
  const Mask vanishes = Lt(x, splat(exp_underflow));
  return IfThenZeroElse(vanishes, bounded_exp(IfThenZeroElse(vanishes, x)));
}

HWY_INLINE Vector exp(Vector x) { return exp_below_overflow(capped(x, exp_overflow)); }

HWY_INLINE Vector expm1(Vector x) {
  const Vector bounded = Max(at_most(x, exp_overflow), splat(exp_underflow));
  return keep_nan(x, CopySign(hn::Expm1(Floats(), bounded), x));
}

HWY_INLINE Vector tanh(Vector x) {
  return keep_nan(x, CopySign(hn::Tanh(Floats(), at_most(Abs(x), 10.0F)), x));
}

/// Completes a logarithm that holds only between `pole` and infinity.
HWY_INLINE Vector with_log_limits(Vector x, float pole, Vector result) {
  result = IfThenElse(Eq(x, splat(infinity)), x, result);
  result = IfThenElse(Eq(x, splat(pole)), splat(-infinity), result);
  return IfThenElse(Ge(x, splat(pole)), result, splat(std::numeric_limits<float>::quiet_NaN()));
}

HWY_INLINE Vector log(Vector x) { return with_log_limits(x, 0.0F, hn::Log(Floats(), Abs(x))); }

HWY_INLINE Vector log1p(Vector x) {
  const Vector in_domain = IfThenElseZero(Gt(x, splat(-1.0F)), x);
  return with_log_limits(x, -1.0F, hn::Log1p(Floats(), in_domain));
}

// ---- Powers ----

HWY_INLINE Vector rsqrt(Vector x) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  // Corrects the processor's estimate y by two terms of the series of (1 - error)^(-1/2).
  const Vector y = ApproximateReciprocalSqrt(x);
  const Vector error = NegMulAdd(Mul(x, y), y, splat(1.0F));
  const Vector refined = MulAdd(Mul(y, error), polynomial(error, 0.375F, 0.5F), y);
  // Zeros, infinity, negative numbers and some subnormals all end as NaN or an infinity.
  const Mask holds = Lt(Abs(error), splat(1.0F));
  if (HWY_LIKELY(hn::AllTrue(Floats(), holds))) {
    return refined;
  }
  return IfThenElse(holds, refined, Div(splat(1.0F), Sqrt(x)));
#else
  return Div(splat(1.0F), Sqrt(x));
#endif
}

HWY_NOINLINE inline Vector pow_by_lanes(Vector x, Vector y) {
  float bases[hn::MaxLanes(Floats())];
  float exponents[hn::MaxLanes(Floats())];
  Whole::store(x, bases);
  Whole::store(y, exponents);
  for (int64_t i = 0; i < lane_count(); ++i) {
    bases[i] = std::pow(bases[i], exponents[i]);
  }
  return Whole::load(bases);
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

using HalfFloats = hn::Half<Floats>;
using Doubles = hn::Rebind<double, HalfFloats>;

using Wide = hn::Vec<Doubles>;
using LongWords = hn::RebindToUnsigned<Doubles>;

HWY_INLINE Wide splat_wide(double value) { return hn::Set(Doubles(), value); }

template <class... Rest>
HWY_INLINE Wide wide_polynomial(Wide x, double highest, Rest... rest) {
  Wide sum = splat_wide(highest);
  ((sum = MulAdd(sum, x, splat_wide(rest))), ...);
  return sum;
}

/// For a normal x above 0, to 34 bits: all that a power in float32 needs.
HWY_INLINE Wide short_log2(Wide x) {
  // x = m 2^n, with m between the roots of 1/2 and of 2.
  const auto lowest = BitCast(LongWords(), splat_wide(std::numbers::sqrt2 / 2));
  const auto moved = Add(BitCast(LongWords(), x), Sub(BitCast(LongWords(), splat_wide(1)), lowest));
  const Wide biased = Or(BitCast(Doubles(), hn::ShiftRight<52>(moved)), splat_wide(0x1p52));
  const Wide n = Sub(biased, splat_wide(0x1p52 + 1023));
  const auto fraction = And(moved, hn::Set(LongWords(), (uint64_t{1} << 52U) - 1));
  const Wide m = BitCast(Doubles(), Add(fraction, lowest));
  // ln(m) = 2 atanh(s)
  const Wide s = Div(Sub(m, splat_wide(1)), Add(m, splat_wide(1)));
  const Wide series = wide_polynomial(Mul(s, s), 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1.);
  return MulAdd(Mul(s, splat_wide(2 * std::numbers::log2e)), series, n);
}

/// For |x| up to 1000, to 27 bits.
HWY_INLINE Wide short_exp2(Wide x) {
  // Adding the constant rounds x, and leaves that whole number in the low bits.
  const Wide shifted = Add(x, splat_wide(0x1.8p52));
  const Wide r = Mul(Sub(x, Sub(shifted, splat_wide(0x1.8p52))), splat_wide(std::numbers::ln2));
  const Wide series =
      wide_polynomial(r, 1. / 5040, 1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1., 1.);
  const auto scale = hn::ShiftLeft<52>(BitCast(LongWords(), shifted));
  return BitCast(Doubles(), Add(BitCast(LongWords(), series), scale));
}

// In float64, since the exponential magnifies the error of the logarithm.
HWY_INLINE hn::Vec<HalfFloats> positive_pow(hn::Vec<HalfFloats> x, hn::Vec<HalfFloats> y) {
  const Wide exponent = Mul(PromoteTo(Doubles(), y), short_log2(PromoteTo(Doubles(), x)));
  return DemoteTo(HalfFloats(), short_exp2(Max(Min(exponent, splat_wide(200)), splat_wide(-200))));
}

// Zeros, negative bases and what is not finite have many special cases, which the C library knows.
HWY_INLINE Vector pow(Vector x, Vector y) {
  const Mask is_plain = And(Gt(x, splat(0.0F)), And(IsFinite(x), IsFinite(y)));
  const Vector result =
      Combine(Floats(), positive_pow(UpperHalf(HalfFloats(), x), UpperHalf(HalfFloats(), y)),
              positive_pow(LowerHalf(x), LowerHalf(y)));
  return hn::AllTrue(Floats(), is_plain) ? result
                                         : IfThenElse(is_plain, result, pow_by_lanes(x, y));
}

#else

HWY_INLINE Vector pow(Vector x, Vector y) { return pow_by_lanes(x, y); }

#endif

// ---- Sine and cosine ----

// Past this, Highway's reduction by multiples of pi loses digits near the zeros.
inline constexpr float largest_reducible_angle = HWY_NATIVE_FMA ? 39000.0F : 100.0F;

HWY_NOINLINE inline void apply_to_lanes(float* lanes, float (*function)(float)) {
  for (int64_t i = 0; i < lane_count(); ++i) {
    lanes[i] = function(lanes[i]);
  }
}

template <bool is_sine>
HWY_INLINE Vector circular(Vector x) {
  const Mask is_reducible = Le(Abs(x), splat(largest_reducible_angle));
  const Vector reducible = IfThenElseZero(is_reducible, x);
  const Vector result = is_sine ? hn::Sin(Floats(), reducible) : hn::Cos(Floats(), reducible);
  if (HWY_LIKELY(hn::AllTrue(Floats(), is_reducible))) {
    return result;
  }
  float lanes[hn::MaxLanes(Floats())];
  Whole::store(x, lanes);
  apply_to_lanes(lanes, is_sine ? sinf : cosf);
  return IfThenElse(is_reducible, result, Whole::load(lanes));
}

HWY_INLINE Vector sin(Vector x) { return IfThenElse(Eq(x, splat(0.0F)), x, circular<true>(x)); }
HWY_INLINE Vector cos(Vector x) { return circular<false>(x); }

// ---- The error function ----

/// erfc(z) * e^(z^2) for z in [0, 10.7]. Times z + 2 it is nearly a polynomial in (z - 2) / (z +
/// 2); these are the minimax coefficients for relative error, which is 8e-8.
HWY_INLINE Vector scaled_erfc(Vector z) {
  const Vector inverse = Div(splat(1.0F), Add(z, splat(2.0F)));
  const Vector u = Mul(Sub(z, splat(2.0F)), inverse);
  // The even and the odd powers apart, which halves the chain of steps that wait for each other.
  const Vector square = Mul(u, u);
  const Vector even = polynomial(square, -0.000462737225F, 0.00297888881F, -0.021483181F,
                                 0.279469579F, 1.02158272F);
  const Vector odd =
      polynomial(square, -0.000756916765F, 0.00643866556F, -0.0364354178F, -0.687160969F);
  return Mul(inverse, MulAdd(odd, u, even));
}

HWY_INLINE Vector erf(Vector x) {
  const Vector z = at_most(Abs(x), 4.0F);
  const Vector square = Mul(z, z);
  // The minimax fit of erf(z) / z on [0, 1], in z^2.
  const Vector near = Mul(z, polynomial(square, 7.85379161e-05F, -0.00080101745F, 0.00518832589F,
                                        -0.026853811F, 0.112835854F, -0.37612626F, 1.12837917F));
  const Vector far = NegMulAdd(bounded_exp(Neg(square)), scaled_erfc(z), splat(1.0F));
  return keep_nan(x, CopySign(IfThenElse(Lt(z, splat(1.0F)), near, far), x));
}

// ---- Activations ----

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_INLINE Vector relu(Vector x) { return Max(splat(0.0F), x); }
#else
HWY_INLINE Vector relu(Vector x) { return IfThenZeroElse(Lt(x, splat(0.0F)), x); }
#endif
HWY_INLINE Vector relu6(Vector x) { return capped(relu(x), 6.0F); }
HWY_INLINE Vector elu(Vector x) { return IfThenElse(Gt(x, splat(0.0F)), x, expm1(x)); }

HWY_INLINE Vector leaky_relu(Vector x, Vector slope) {
  return IfThenElse(Gt(x, splat(0.0F)), x, Mul(x, slope));
}

/// scale * sigmoid(x)
HWY_INLINE Vector scaled_sigmoid(Vector scale, Vector x) {
  // e^-20 is lost beside 1, and a smaller one might be a slow subnormal.
  const Vector exponent = capped(Neg(capped(x, 20.0F)), exp_overflow);
  // As in bounded_exp, but in this range 2^(n - 1) is one float.
  const Vector rounder = splat(0x1.8p23F + 126);
  const Vector shifted = MulAdd(exponent, splat(1.44269504F), rounder);
  const Vector n = Sub(shifted, rounder);
  const Vector r = NegMulAdd(n, splat(ln2_low), NegMulAdd(n, splat(ln2_high), exponent));
  const Vector power = BitCast(Floats(), hn::ShiftLeft<23>(BitCast(Words(), shifted)));
  return Div(scale, MulAdd(small_exp<2>(r), power, splat(1.0F)));
}

HWY_INLINE Vector sigmoid(Vector x) { return scaled_sigmoid(splat(1.0F), x); }
HWY_INLINE Vector silu(Vector x) { return scaled_sigmoid(x, x); }

/// a * b + c with one rounding, where the sum nearly cancels. `b` is `a` times a power of two.
HWY_INLINE Vector cancelled_square(Vector a, Vector b, Vector c) {
#if HWY_NATIVE_FMA
  return MulAdd(a, b, c);
#else
  const Vector leading_bits = BitCast(Floats(), hn::Set(Integers(), -0x1000));
  const Vector a_high = And(a, leading_bits);
  const Vector b_high = And(b, leading_bits);
  return Add(Add(Mul(a_high, b_high), c), Mul(Sub(a, a_high), Add(b, b_high)));
#endif
}

// x times the normal distribution function, as relu(x) less |x| times the tail beyond |x|. That
// avoids the cancellation that 1 + erf suffers for negative x.
HWY_INLINE Vector gelu(Vector x) {
  const Vector z = at_most(Abs(x), 15.0F);
  // The tail times e^(z^2 / 2), over 2^64: a minimax fit with a relative error of 3e-8.
  constexpr float scale = 0x1p-64F;
  const Vector ratio =
      Div(polynomial(z, 0.00412199087F * scale, 0.0406871773F * scale, 0.183418155F * scale,
                     0.438577771F * scale, 0.5F * scale),
          polynomial(z, 0.0103321848F, 0.101993874F, 0.469946772F, 1.2033211F, 1.67504036F, 1.0F));

  // e^(-z^2 / 2) times 2^64, which keeps it normal. The steps are those of bounded_exp.
  const Vector slope = Mul(z, splat(-0.5F));
  const Vector rounder = splat(0x1.8p23F + 64);
  const Vector shifted = MulAdd(Mul(z, slope), splat(1.44269504F), rounder);
  const Vector minus_n = Sub(rounder, shifted);
  const Vector r =
      MulAdd(minus_n, splat(ln2_low), cancelled_square(z, slope, Mul(minus_n, splat(ln2_high))));
  const auto exponent = hn::ShiftLeft<23>(BitCast(Words(), shifted));
  const Vector density = BitCast(Floats(), Add(BitCast(Words(), small_exp(r)), exponent));

  // A product, so that -inf gives NaN as it does in PyTorch.
  const Vector rectified = Mul(x, IfThenElseZero(Ge(x, splat(0.0F)), splat(1.0F)));
  return NegMulAdd(Mul(z, density), ratio, rectified);
}

// (1 + tanh(u)) / 2 is sigmoid(2u), where u is sqrt(2 / pi) * (x + 0.044715 x^3).
HWY_INLINE Vector gelu_tanh(Vector x) {
  return scaled_sigmoid(x, Mul(x, polynomial(Mul(x, x), 0.0713548163F, 1.59576912F)));
}

HWY_INLINE Vector hard_gate(Vector x) { return relu6(Add(x, splat(3.0F))); }

HWY_INLINE Vector hardsigmoid(Vector x) { return Div(hard_gate(x), splat(6.0F)); }
HWY_INLINE Vector hardswish(Vector x) { return Div(Mul(x, hard_gate(x)), splat(6.0F)); }

// ---- Arithmetic, under names that have an address ----

HWY_INLINE Vector same(Vector x) { return x; }
HWY_INLINE Vector abs(Vector x) { return Abs(x); }
HWY_INLINE Vector neg(Vector x) { return Neg(x); }
HWY_INLINE Vector sqrt(Vector x) { return Sqrt(x); }
HWY_INLINE Vector reciprocal(Vector x) { return Div(splat(1.0F), x); }
HWY_INLINE Vector square(Vector x) { return Mul(x, x); }
HWY_INLINE Vector cube(Vector x) { return Mul(square(x), x); }
HWY_INLINE Vector add(Vector a, Vector b) { return Add(a, b); }
HWY_INLINE Vector sub(Vector a, Vector b) { return Sub(a, b); }
HWY_INLINE Vector mul(Vector a, Vector b) { return Mul(a, b); }
HWY_INLINE Vector div(Vector a, Vector b) { return Div(a, b); }
HWY_INLINE Vector add_product(Vector a, Vector b, Vector c) { return MulAdd(b, c, a); }
HWY_INLINE Mask equal(Vector a, Vector b) { return Eq(a, b); }
HWY_INLINE Mask not_equal(Vector a, Vector b) { return Not(Eq(a, b)); }
HWY_INLINE Mask less(Vector a, Vector b) { return Lt(a, b); }
HWY_INLINE Mask less_equal(Vector a, Vector b) { return Le(a, b); }

}  // namespace keyrail::cpu::HWY_NAMESPACE::math
