#include "cases/variation.hpp"

#include <array>

namespace keyrail::conform {
namespace {

using enum Size;
using enum Layout;
using enum Values;
using enum Twist;

// The simplest come first, so that a kernel's first failure is the easiest to read.
constexpr std::array<Variation, variation_count> variations = {{
    {small, plain},
    {small, offset},
    {small, permuted},
    {odd, plain, special},
    {small, shifted, ties},
    {small, stepped},
    {small, padded},
    {small, expanded},
    {small, channels_last},
    {scalar, shifted},
    {empty, plain},
    {thin, stepped},
    {small, plain, ordinary, broadcast},
    {small, offset, ordinary, number},
    {small, offset, ordinary, bad_index},
    {small, plain, special},
    {vectors, plain},
    {vectors, shifted},
    {vectors, padded, ties, in_place},
    {vectors, channels_last, ordinary, constants},
    {vectors, offset, special, broadcast},
    {vectors, permuted, wide},
    {vectors, expanded, ties, number},
    {vectors, offset, ordinary, own_stream},
    {odd, plain, wide, own_results},
    {odd, permuted, ties, strided_results},
    {odd, stepped, special},
    {odd, shifted, ordinary, in_place},
    {odd, channels_last, ordinary, broadcast},
    {long_line, plain},
    {long_line, permuted, ties},
    {long_line, shifted, special, own_stream},
    {long_line, offset, wide},
    {many_dims, permuted},
    {many_dims, padded, ties, broadcast},
    {thin, permuted, special, broadcast},
    {thin, plain, ties, constants},
    {empty, padded, ordinary, broadcast},
    {empty, permuted},
    {scalar, plain, special, number},
    {small, padded, ordinary, same_tensor},
    {small, stepped, wide, strided_results},
    {small, shifted, ties, bad_index},
    {small, permuted, special, number},
    {small, expanded, ties, broadcast},
    {small, channels_last, ties, in_place},
    {large, plain},
    {large, permuted, ties},
}};

}  // namespace

Variation variation_of(uint32_t case_number) {
  return case_number == timed_case ? Variation{timed, plain, ordinary, own_results}
                                   : variations[case_number % variation_count];
}

std::string_view name_of(Twist twist) {
  switch (twist) {
    case same_tensor:
      return "with one tensor given twice";
    case in_place:
      return "in place";
    case constants:
      return "twice, on constants";
    case own_stream:
      return "on a stream of its own";
    case bad_index:
      return "with an index out of range";
    default:
      return "";
  }
}

}  // namespace keyrail::conform
