// Structs of another version of the ABI: see Note [Growth].
#pragma once

#include <algorithm>
#include <cstring>

namespace keyrail::core {

/// A copy at this core's size, with the fields that the original lacks zeroed.
template <class Struct>
Struct read_sized(const Struct& given) {
  Struct copy{};
  std::memcpy(&copy, &given, std::min<size_t>(given.struct_size, sizeof(Struct)));
  copy.struct_size = sizeof(Struct);
  return copy;
}

/// Fills as much of `target` as its owner has room for.
template <class Struct>
void write_sized(Struct& target, Struct value) {
  value.struct_size = std::min<size_t>(target.struct_size, sizeof(Struct));
  std::memcpy(&target, &value, value.struct_size);
}

}  // namespace keyrail::core
