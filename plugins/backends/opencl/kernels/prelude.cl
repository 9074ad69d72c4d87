// Stands before every kernel, after shared.h.
//
// A kernel is built for one kind of Number, and is told its tensors' dtypes when it runs. So three
// builds serve ten dtypes. Its first parameter is the count of work-items that have work to do.

// `Wrapping` is the type in which a sum or a product may overflow.
#if defined(NUMBER_IS_int64)
typedef long Number;
typedef ulong Wrapping;
typedef ulong8 Wrapping8;
#elif defined(NUMBER_IS_float32)
typedef float Number;
typedef float Wrapping;
typedef float8 Wrapping8;
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Number;
typedef double Wrapping;
typedef double8 Wrapping8;
#endif

// The numbers of kr_dtype.
enum { UINT8, INT8, INT16, INT32, INT64, FLOAT16, FLOAT32, FLOAT64, BOOL = 11, BFLOAT16 = 15 };

bool is_nan(Number x) { return x != x; }

// Out of range, where the cast is undefined, this gives what the cpu does.
long truncated(Number x) {
#ifdef NUMBER_IS_int64
  return x;
#else
  return x >= -0x1p63f && x < 0x1p63f ? (long)x : LONG_MIN;
#endif
}

// Rounds to nearest, ties to even.
ushort to_bfloat16(float x) {
  const uint bits = as_uint(x);
  return isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

Number load(global const void* data, long dtype, long at) {
  switch (dtype) {
    case BOOL:
    case UINT8:
      return ((global const uchar*)data)[at];
    case INT8:
      return ((global const char*)data)[at];
    case INT16:
      return ((global const short*)data)[at];
    case INT32:
      return ((global const int*)data)[at];
    case INT64:
      return ((global const long*)data)[at];
    case FLOAT16:
      return vload_half(at, (global const half*)data);
    case BFLOAT16:
      return as_float((uint)((global const ushort*)data)[at] << 16);
    case FLOAT32:
      return ((global const float*)data)[at];
    default:
      return ((global const Number*)data)[at];
  }
}

void store(global void* data, long dtype, long at, Number x) {
  switch (dtype) {
    case BOOL:
      ((global uchar*)data)[at] = x != 0;
      break;
    case UINT8:
    case INT8:
      ((global uchar*)data)[at] = truncated(x);
      break;
    case INT16:
      ((global ushort*)data)[at] = truncated(x);
      break;
    case INT32:
      ((global uint*)data)[at] = truncated(x);
      break;
    case INT64:
      ((global long*)data)[at] = truncated(x);
      break;
    case FLOAT16:
      vstore_half_rte((float)x, at, (global half*)data);
      break;
    case BFLOAT16:
      ((global ushort*)data)[at] = to_bfloat16(x);
      break;
    case FLOAT32:
      ((global float*)data)[at] = x;
      break;
    default:
      ((global Number*)data)[at] = x;
  }
}

// The outermost dimension needs no division, so a contiguous walk has none.
long4 locate(const struct Walk* walk, long position) {
  long4 at = vload4(0, walk->starts);
  long d = 0;
  for (; d < walk->rank - 1; ++d) {
    at += position % walk->sizes[d] * vload4(0, walk->strides[d]);
    position /= walk->sizes[d];
  }
  return at + position * vload4(0, walk->strides[d]);
}

// The first fault since the last wait is the one that is kept.
void report(global struct Fault* record, struct Fault fault) {
  if (atomic_cmpxchg(&record->kind, FAULT_NONE, fault.kind) == FAULT_NONE) {
    *record = fault;
  }
}
