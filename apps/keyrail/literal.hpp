#pragma once

#include <keyrail/value.hpp>

#include <optional>
#include <vector>

namespace keyrail::cli {

/// The value of a Python literal, or nothing if `word` is none. A tuple or a list is a
/// KR_KIND_LIST, and a dict one of (key, value) pairs, as a model's slots take them.
std::optional<Value> parse_nested_literal(std::string_view word);
/// Its leaves.
std::optional<std::vector<Value>> parse_literal(std::string_view word);

/// A KR_KIND_LIST.
Value list_of(std::span<const Value> items);
/// What is in its lists, depth first.
std::vector<Value> leaves_of(const Value& value);

}  // namespace keyrail::cli
