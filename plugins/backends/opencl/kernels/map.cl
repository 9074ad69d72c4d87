// Every pointwise function, and every copy, conversion and fill.

// Whether a remainder that has the dividend's sign must move to have the divisor's.
bool is_across_zero(Number rest, Number divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0);
}

#ifdef NUMBER_IS_int64

// A negative power is truncated, so it is 0 unless the base is 1 or -1.
long power(long base, long exponent) {
  ulong result = exponent >= 0 || base == 1 || base == -1;
  ulong square = base;
  for (ulong bits = exponent; bits != 0; bits >>= 1, square *= square) {
    result *= bits & 1 ? square : 1;
  }
  return result;
}

long divide(long function, long a, long b) {
  // LONG_MIN / -1 would trap.
  const long quotient = b == -1 ? -(ulong)a : a / b;
  const long rest = b == -1 ? 0 : a % b;
  switch (function) {
    case MAP_DIV_TRUNC: return quotient;
    case MAP_DIV_FLOOR: return quotient - is_across_zero(rest, b);
    case MAP_FMOD: return rest;
    default: return is_across_zero(rest, b) ? rest + b : rest;
  }
}

long compute_by_kind(long function, long a, long b, global struct Fault* fault, long op) {
  switch (function) {
    case MAP_ABS: return abs(a);
    case MAP_POW: return power(a, b);
    case MAP_AND: return a & b;
    case MAP_OR: return a | b;
    case MAP_XOR: return a ^ b;
    case MAP_DIV_TRUNC:
    case MAP_DIV_FLOOR:
    case MAP_FMOD:
    case MAP_REMAINDER:
      if (b == 0) {
        report(fault, (struct Fault){.kind = FAULT_DIVISION, .op = op});
        return 0;
      }
      return divide(function, a, b);
    default: return a;  // A copy, or a rounding of what is already whole.
  }
}

#else

Number divide(long function, Number a, Number b) {
  const Number rest = fmod(a, b);
  if (function != MAP_DIV_FLOOR) {
    return function == MAP_REMAINDER && is_across_zero(rest, b) ? rest + b : rest;
  }
  // floor(a / b) is one too high where the division rounds up to a whole number.
  const Number nearly = (a - rest) / b - is_across_zero(rest, b);
  if (b == 0 || nearly == 0) {
    return b == 0 ? a / b : copysign(nearly, a / b);
  }
  return floor(nearly) + (nearly - floor(nearly) > 0.5f);
}

Number compute_by_kind(long function, Number a, Number b, global struct Fault* fault, long op) {
  switch (function) {
    case MAP_ABS: return fabs(a);
    case MAP_FLOOR: return floor(a);
    case MAP_CEIL: return ceil(a);
    case MAP_ROUND: return rint(a);
    case MAP_TRUNC: return trunc(a);
    case MAP_EXP: return exp(a);
    case MAP_EXPM1: return expm1(a);
    case MAP_LOG: return log(a);
    case MAP_LOG1P: return log1p(a);
    case MAP_SQRT: return sqrt(a);
    case MAP_SIN: return sin(a);
    case MAP_COS: return cos(a);
    case MAP_TANH: return tanh(a);
    case MAP_ERF: return erf(a);
    case MAP_POW: return pow(a, b);
    case MAP_ATAN2: return atan2(a, b);
    case MAP_DIV: return a / b;
    case MAP_DIV_TRUNC: return trunc(a / b);
    case MAP_DIV_FLOOR:
    case MAP_FMOD:
    case MAP_REMAINDER: return divide(function, a, b);
    default: return a;
  }
}

#endif

Number compute(long function, Number a, Number b, Number c, global struct Fault* fault, long op) {
  switch (function) {
    case MAP_RANGE: return a + b * (Wrapping)get_global_id(0);
    case MAP_WHERE: return a != 0 ? b : c;
    case MAP_NEG: return -(Wrapping)a;
    case MAP_ADD: return a + (Wrapping)b * c;
    case MAP_SUB: return a - (Wrapping)b * c;
    case MAP_MUL: return (Wrapping)a * b;
    case MAP_MAXIMUM: return a < b || is_nan(b) ? b : a;
    case MAP_MINIMUM: return b < a || is_nan(b) ? b : a;
    case MAP_EQ: return a == b;
    case MAP_NE: return a != b;
    case MAP_LT: return a < b;
    case MAP_LE: return a <= b;
    default: return compute_by_kind(function, a, b, fault, op);
  }
}

// An operand with no buffer is a number.
kernel void map(long count, struct Walk walk, long function, global void* out, long out_dtype,
                global const void* a, long a_dtype, Number a_number,
                global const void* b, long b_dtype, Number b_number,
                global const void* c, long c_dtype, Number c_number,
                global struct Fault* fault, long op) {
  if (get_global_id(0) >= count) {
    return;
  }
  const long4 at = locate(&walk, get_global_id(0));
  const Number x = a ? load(a, a_dtype, at.s1) : a_number;
  const Number y = b ? load(b, b_dtype, at.s2) : b_number;
  const Number z = c ? load(c, c_dtype, at.s3) : c_number;
  store(out, out_dtype, at.s0, compute(function, x, y, z, fault, op));
}
