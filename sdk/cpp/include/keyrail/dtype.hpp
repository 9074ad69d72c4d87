#pragma once

#include <keyrail/error.hpp>
#include <keyrail/half.hpp>

#include <array>
#include <initializer_list>
#include <string_view>
#include <type_traits>

namespace keyrail {

enum class DType : kr_dtype {
  boolean = KR_BOOL,
  uint8 = KR_UINT8,
  int8 = KR_INT8,
  int16 = KR_INT16,
  int32 = KR_INT32,
  int64 = KR_INT64,
  float16 = KR_FLOAT16,
  bfloat16 = KR_BFLOAT16,
  float32 = KR_FLOAT32,
  float64 = KR_FLOAT64,
  complex64 = KR_COMPLEX64,
  complex128 = KR_COMPLEX128,
};

inline constexpr std::array each_real_dtype = {
    DType::boolean, DType::uint8,   DType::int8,     DType::int16,   DType::int32,
    DType::int64,   DType::float16, DType::bfloat16, DType::float32, DType::float64};

/// As PyTorch spells it: "float32", "bool". A constant.
std::string_view name_of(DType dtype);
void append(std::string& out, DType dtype);

namespace detail {
[[noreturn]] void unknown_dtype(DType dtype);
}  // namespace detail

/// Bytes in one element. Fails for a dtype from a later version.
inline size_t size_of(DType dtype) {
  const size_t size = kr_dtype_size(static_cast<kr_dtype>(dtype));
  if (size == 0) [[unlikely]] {
    detail::unknown_dtype(dtype);
  }
  return size;
}

constexpr bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

constexpr bool is_floating(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float64 || is_half(dtype);
}

constexpr bool is_complex(DType dtype) {
  return dtype == DType::complex64 || dtype == DType::complex128;
}

/// The dtype of a complex dtype's two parts. Any other stays as it is.
constexpr DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) {
    return dtype;
  }
  return dtype == DType::complex64 ? DType::float32 : DType::float64;
}

/// False for bool.
constexpr bool is_integer(DType dtype) { return static_cast<kr_dtype>(dtype) <= KR_INT64; }

constexpr kr_dtype_set dtype_set(std::initializer_list<DType> dtypes) {
  kr_dtype_set set = 0;
  for (const DType dtype : dtypes) {
    set |= KR_DTYPE_BIT(static_cast<kr_dtype>(dtype));
  }
  return set;
}

inline constexpr kr_dtype_set floating_dtypes =
    dtype_set({DType::float16, DType::bfloat16, DType::float32, DType::float64});
inline constexpr kr_dtype_set integer_dtypes =
    dtype_set({DType::uint8, DType::int8, DType::int16, DType::int32, DType::int64});

/// Calls `visit(std::type_identity<T>{})` with the element type of a real `dtype`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visit) {
  switch (dtype) {
    case DType::boolean:
      return visit(std::type_identity<bool>{});
    case DType::uint8:
      return visit(std::type_identity<uint8_t>{});
    case DType::int8:
      return visit(std::type_identity<int8_t>{});
    case DType::int16:
      return visit(std::type_identity<int16_t>{});
    case DType::int32:
      return visit(std::type_identity<int32_t>{});
    case DType::int64:
      return visit(std::type_identity<int64_t>{});
    case DType::float16:
      return visit(std::type_identity<Float16>{});
    case DType::bfloat16:
      return visit(std::type_identity<BFloat16>{});
    case DType::float32:
      return visit(std::type_identity<float>{});
    case DType::float64:
      return visit(std::type_identity<double>{});
    default:
      fail(ErrorKind::type, "expected a real dtype, got ", dtype);
  }
}

namespace detail {
constexpr DType dtype_for(const bool*) { return DType::boolean; }
constexpr DType dtype_for(const uint8_t*) { return DType::uint8; }
constexpr DType dtype_for(const int8_t*) { return DType::int8; }
constexpr DType dtype_for(const int16_t*) { return DType::int16; }
constexpr DType dtype_for(const int32_t*) { return DType::int32; }
constexpr DType dtype_for(const int64_t*) { return DType::int64; }
constexpr DType dtype_for(const Float16*) { return DType::float16; }
constexpr DType dtype_for(const BFloat16*) { return DType::bfloat16; }
constexpr DType dtype_for(const float*) { return DType::float32; }
constexpr DType dtype_for(const double*) { return DType::float64; }
}  // namespace detail

template <class T>
inline constexpr DType dtype_of = detail::dtype_for(static_cast<const T*>(nullptr));

}  // namespace keyrail
