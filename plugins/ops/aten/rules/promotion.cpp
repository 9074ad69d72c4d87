#include "rules/promotion.hpp"

#include <cmath>
#include <optional>

namespace keyrail::aten {
namespace {

using MaybeDType = std::optional<DType>;

void promote(MaybeDType& common, DType dtype) {
  common = common ? promote_types(*common, dtype) : dtype;
}

MaybeDType outranking(MaybeDType higher, MaybeDType lower) {
  if (!higher || !lower || category_of(*lower) <= category_of(*higher)) {
    return higher ? higher : lower;
  }
  // A complex number makes floats complex, but leaves their precision alone.
  return is_floating(*higher) ? complex_dtype(*higher) : lower;
}

template <class T>
bool fits(Scalar number) {
  const auto real = number.to<double>();
  if constexpr (std::same_as<T, bool>) {
    return true;
  } else if constexpr (std::integral<T>) {
    using Limits = std::numeric_limits<T>;
    if (number.is_floating()) {
      return real >= static_cast<double>(Limits::min()) &&
             real <= static_cast<double>(Limits::max());
    }
    // A negative integer may wrap round into an unsigned dtype.
    const int64_t lowest = Limits::is_signed ? Limits::min() : -int64_t{Limits::max()};
    return number.to<int64_t>() >= lowest && number.to<int64_t>() <= Limits::max();
  } else {
    return !std::isfinite(real) || std::abs(real) <= largest_finite(dtype_of<T>);
  }
}

}  // namespace

DType promote_types(DType left, DType right) {
  if (left == right) {
    return left;
  }
  if (is_complex(left) || is_complex(right)) {
    return complex_dtype(promote_types(real_dtype(left), real_dtype(right)));
  }
  if (category_of(left) != category_of(right)) {
    return category_of(left) > category_of(right) ? left : right;
  }
  if (size_of(left) == size_of(right)) {
    // float16 with bfloat16, or uint8 with int8.
    return is_floating(left) ? DType::float32 : DType::int16;
  }
  return size_of(left) > size_of(right) ? left : right;
}

DType result_type(List<kr_value> operands) {
  MaybeDType with_dims;
  MaybeDType zero_dim;
  MaybeDType numbers;
  for (const kr_value& value : operands) {
    const Operand operand(value);
    if (operand.is_tensor()) {
      promote(operand.tensor().dim() > 0 ? with_dims : zero_dim, operand.tensor().dtype());
    } else if (!operand.is_none()) {
      promote(numbers, dtype_for(operand.number()));
    }
  }
  return outranking(with_dims, outranking(zero_dim, numbers)).value_or(default_dtype);
}

Scalar cast_number(Scalar number, DType dtype) {
  return visit_dtype(real_dtype(dtype), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_class_v<T>) {
      return Scalar(static_cast<float>(number.to<T>()));
    } else {
      return Scalar(number.to<T>());
    }
  });
}

double largest_finite(DType dtype) {
  switch (dtype) {
    case DType::float16:
      return 0x1.ffcp15;
    case DType::bfloat16:
      return 0x1.fep127;
    case DType::float32:
      return std::numeric_limits<float>::max();
    default:
      return std::numeric_limits<double>::max();
  }
}

void check_fits(Scalar number, DType dtype) {
  const auto fits_type = [&]<class T>(std::type_identity<T>) { return fits<T>(number); };
  if (!visit_dtype(real_dtype(dtype), fits_type)) {
    fail(ErrorKind::value, "the value ", number, " cannot be converted to ", dtype,
         " without overflow");
  }
}

void check_dtype(DType dtype, kr_dtype_set accepted) {
  if (contains(accepted, dtype)) {
    return;
  }
  std::vector<std::string> names;
  const auto add_accepted = [&](List<DType> dtypes) {
    for (const DType each : dtypes) {
      if (contains(accepted, each)) {
        names.emplace_back(name_of(each));
      }
    }
  };
  add_accepted(each_real_dtype);
  add_accepted({DType::complex64, DType::complex128});
  fail(ErrorKind::type, "it is not defined for ", dtype, "; convert to one of ", names);
}

}  // namespace keyrail::aten
