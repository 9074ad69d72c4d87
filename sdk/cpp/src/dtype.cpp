#include <keyrail/dtype.hpp>

namespace keyrail {

std::string_view name_of(DType dtype) {
  switch (dtype) {
    case DType::boolean:
      return "bool";
    case DType::uint8:
      return "uint8";
    case DType::int8:
      return "int8";
    case DType::int16:
      return "int16";
    case DType::int32:
      return "int32";
    case DType::int64:
      return "int64";
    case DType::float16:
      return "float16";
    case DType::bfloat16:
      return "bfloat16";
    case DType::float32:
      return "float32";
    case DType::float64:
      return "float64";
    case DType::complex64:
      return "complex64";
    case DType::complex128:
      return "complex128";
  }
  return "unknown dtype";
}

void detail::unknown_dtype(DType dtype) {
  fail(ErrorKind::unsupported, "the dtype numbered ", static_cast<kr_dtype>(dtype),
       " is unknown to the Keyrail that this code was built with, which has ABI ", KR_ABI_MAJOR,
       ".", KR_ABI_MINOR);
}

void append(std::string& out, DType dtype) { out += name_of(dtype); }

}  // namespace keyrail
