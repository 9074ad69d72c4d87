#pragma once

#include <keyrail/value.hpp>

#include <optional>
#include <vector>

namespace keyrail::cli {

/// The values in a Python literal, with tuples and lists flattened depth first as a model's inputs
/// are. Nothing if `word` is not a literal.
std::optional<std::vector<Value>> parse_literal(std::string_view word);

}  // namespace keyrail::cli
