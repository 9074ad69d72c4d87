// PyTorch's rules for the dtype of a result.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::aten {

/// For float numbers, for integers given to float functions, and for factories.
inline constexpr DType default_dtype = DType::float32;

enum class Category { boolean, integer, floating, complex };

constexpr Category category_of(DType dtype) {
  if (is_complex(dtype)) {
    return Category::complex;
  }
  if (is_floating(dtype)) {
    return Category::floating;
  }
  return dtype == DType::boolean ? Category::boolean : Category::integer;
}

/// Whether a result may be written to a tensor of another dtype.
constexpr bool can_cast(DType from, DType to) { return category_of(from) <= category_of(to); }

/// The dtype in which to compute a result that is rounded to `dtype` at the end.
constexpr DType widened(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }
inline Tensor widened(const Tensor& x) { return x.to(widened(x.dtype())); }

/// The complex dtype whose parts hold this one. Bools and integers get the default's.
constexpr DType complex_dtype(DType dtype) {
  return real_dtype(dtype) == DType::float64 ? DType::complex128 : DType::complex64;
}

constexpr bool contains(kr_dtype_set set, DType dtype) {
  return (set & KR_DTYPE_BIT(static_cast<kr_dtype>(dtype))) != 0;
}

/// The dtype of a tensor that is made from this number.
inline DType dtype_for(Scalar number) {
  return number.is_floating() ? default_dtype : number.dtype();
}

/// The smallest dtype of the higher category that holds both.
DType promote_types(DType left, DType right);

/// The common dtype of tensors and numbers; None is skipped. Tensors with dimensions outrank 0-d
/// tensors, which outrank numbers, and a lower rank counts only if its category is higher.
DType result_type(List<kr_value> operands);

/// The number as a tensor of that dtype would hold it: rounded, or wrapped round.
Scalar cast_number(Scalar number, DType dtype);

/// For a floating dtype.
double largest_finite(DType dtype);

/// Fails if the number is out of the dtype's range.
void check_fits(Scalar number, DType dtype);

/// Fails unless the dtype is among those `accepted`.
void check_dtype(DType dtype, kr_dtype_set accepted);

}  // namespace keyrail::aten
