#include "device/fault.cuh"
#include "device/map.cuh"

namespace keyrail::gpu {
namespace {

template <class N>
GPU_FUNCTION bool has_opposite_sign(N remainder, N divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

// A negative power is the truncated reciprocal, which is 0 unless the base is 1 or -1.
GPU_FUNCTION int64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) {
    return 0;
  }
  uint64_t result = 1;
  uint64_t factor = base;
  for (uint64_t bits = exponent; bits != 0; bits >>= 1) {
    result *= (bits & 1U) != 0 ? factor : 1;
    factor *= factor;
  }
  return static_cast<int64_t>(result);
}

GPU_FUNCTION int64_t compute(const MapArgs& args, int64_t a, int64_t b) {
  if (args.function == Function::pow) {
    return integer_power(a, b);
  }
  if (b == 0) {
    report(args.faults, FaultKind::division_by_zero);
    return 0;
  }
  const uint64_t quotient = b == -1 ? -wrapping(a) : wrapping(a / b);
  const auto remainder = static_cast<int64_t>(wrapping(a) - quotient * wrapping(b));
  switch (args.function) {
    case Function::div_trunc:
      return static_cast<int64_t>(quotient);
    case Function::div_floor:
      return static_cast<int64_t>(quotient - has_opposite_sign(remainder, b));
    case Function::fmod:
      return remainder;
    default:
      return has_opposite_sign(remainder, b) ? remainder + b : remainder;
  }
}

// floor(a / b) would be one too high where the division rounds up to a whole number.
template <class N>
GPU_FUNCTION N floor_quotient(N a, N b, N remainder) {
  if (b == 0) {
    return a / b;
  }
  const N nearly_whole = (a - remainder) / b - (has_opposite_sign(remainder, b) ? 1 : 0);
  if (nearly_whole == 0) {
    return copysign(N(0), a / b);
  }
  const N whole = floor(nearly_whole);
  return nearly_whole - whole > N(0.5) ? whole + 1 : whole;
}

template <class N>
GPU_FUNCTION N compute(const MapArgs& args, N a, N b) {
  switch (args.function) {
    case Function::sin:
      return sin(a);
    case Function::cos:
      return cos(a);
    case Function::atan2:
      return atan2(a, b);
    case Function::pow:
      return pow(a, b);
    case Function::div_trunc:
      return trunc(a / b);
    default:
      break;
  }
  const N remainder = fmod(a, b);
  if (args.function == Function::div_floor) {
    return floor_quotient(a, b, remainder);
  }
  const bool wraps = args.function == Function::remainder && has_opposite_sign(remainder, b);
  return wraps ? remainder + b : remainder;
}

struct Costly {
  static constexpr int arity = 2;

  template <class N, int width>
  static GPU_FUNCTION Pack<N, width> apply(const MapArgs& args, const Pack<N, width>& left,
                                           const Pack<N, width>& right) {
    return each<N>([&](N a, N b) { return compute(args, a, b); }, left, right);
  }
};

}  // namespace

Variants<MapArgs> costly_kernels(kr_dtype dtype) {
  return variants_of<float>(
      dtype, [](auto access) -> Kernel<MapArgs> { return map_kernel<Costly, decltype(access)>; });
}

}  // namespace keyrail::gpu
