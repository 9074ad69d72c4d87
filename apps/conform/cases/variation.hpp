// What sets one case of a kernel apart from the next. The rest of a case is drawn from its seed.
#pragma once

#include <cstdint>
#include <string>

namespace keyrail::conform {

enum class Size {
  small,
  scalar,     // no dimensions, where the operator allows that
  empty,      // a dimension of 0
  thin,       // dimensions of 1
  vectors,    // lines that are whole vectors
  odd,        // a few thousand elements, in lines that are not
  long_line,  // a line of thousands
  many_dims,
  large,  // about 70,000 elements
  timed,  // about four million
};

enum class Layout {
  plain,    // contiguous, and all that its storage holds
  offset,   // contiguous, at an aligned offset
  shifted,  // contiguous, at an offset that is aligned only to an element
  padded,   // with a gap after each row
  stepped,  // with a gap after each element
  permuted,
  channels_last,
  expanded,  // with a stride of 0
};

enum class Values {
  ordinary,
  ties,     // few distinct values, among them halves
  wide,     // many magnitudes, or an integer's whole range
  special,  // NaN, infinities, zeros of both signs, and the ends of the range
};

/// One that means nothing to an operator is left out.
enum class Twist {
  none,
  broadcast,
  number,           // a number in place of an operand
  same_tensor,      // one tensor as two arguments
  in_place,         // the first operand is offered as the destination
  strided_results,  // the destinations have the inputs' layout
  own_results,      // the results are left as the core allocated them
  constants,        // inputs are marked as a model's weights, and the call is made twice
  own_stream,
  bad_index,  // an index is out of range, which must be an error
};

struct Variation {
  Size size;
  Layout layout;
  Values values = Values::ordinary;
  Twist twist = Twist::none;
};

/// After this many cases the variations come round again, with other draws.
inline constexpr uint32_t variation_count = 48;
/// The number of the case that is timed.
inline constexpr uint32_t timed_case = UINT32_MAX;

Variation variation_of(uint32_t case_number);
/// As "in place". Empty for none.
std::string_view name_of(Twist twist);

}  // namespace keyrail::conform
