// The implicit conversions.
#pragma once

#include "builder.hpp"

namespace keyrail::script {

// One change of a dearer kind outweighs all those of a cheaper kind in a call.
/// A tuple to a list, or a number to a list of it.
inline constexpr int reshaping_cost = 1;
/// An int to a float, a string to a device, or a number to a tensor.
inline constexpr int widening_cost = 100;
/// A tensor to a number, or a number to an int or a float.
inline constexpr int narrowing_cost = 10'000;

/// What a parameter accepts beyond its type.
struct Leeway {
  /// One number stands for a list of this many.
  uint32_t broadcast = 0;
  /// It is an operator's, so the dispatcher converts the items of a list.
  bool is_operand = false;
  /// A number may stand for a tensor.
  bool wraps_numbers = false;
  bool is_dtype = false;
};

/// 0 for a subtype, more the more is changed, and nothing if it cannot be converted.
std::optional<int> conversion_cost(Builder& builder, const Term& term, const Type& type,
                                   const Leeway& leeway = {});

/// Fails if it cannot, with "WHAT must be TYPE, not OTHER".
Term convert(Builder& builder, const Term& term, const Type& type, std::string_view what,
             const Leeway& leeway = {});

/// The type of the items of a literal: a union if they have no other in common.
Type common_type(Builder& builder, std::span<const Type> types);

/// A list of that common type.
Term list_of(Builder& builder, Terms items);
/// The same for keys and values in turn. An empty one is a Dict[str, Tensor].
Term dict_of(Builder& builder, Terms items);
/// Fails for what cannot be a key.
Type dict_type(Builder& builder, const Type& key, const Type& value);

/// As `bool` gives it.
Term truth(Builder& builder, const Term& term);

}  // namespace keyrail::script
