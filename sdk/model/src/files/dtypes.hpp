#pragma once

#include <keyrail/dtype.hpp>

#include <algorithm>

namespace keyrail::files {

/// The dtypes that a reader tries a file's name for one against.
inline constexpr auto each_dtype = [] {
  std::array<DType, each_real_dtype.size() + 2> all{};
  std::ranges::copy(std::array{DType::complex64, DType::complex128},
                    std::ranges::copy(each_real_dtype, all.begin()).out);
  return all;
}();

}  // namespace keyrail::files
