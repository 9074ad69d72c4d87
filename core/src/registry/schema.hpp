// ATen's schema strings: "aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) ->
// Tensor".
#pragma once

#include <keyrail/keyrail.h>

#include <string>
#include <string_view>
#include <vector>

namespace keyrail::core {

/// An argument or a result.
struct Parameter {
  std::string name;
  /// As written, without the alias mark.
  std::string type;
  /// The "a" of Tensor(a!).
  std::string alias;
  uint32_t flags = 0;
  /// The kinds of value that it takes as they are.
  uint64_t kinds = 0;
  /// For a list: the kinds of its items, and N if it is written `int[N]`.
  uint64_t item_kinds = 0;
  uint32_t fixed_length = 0;

  /// A string's or a list's contents are in the members below.
  kr_value bare_default{};
  std::string default_string;
  std::vector<int64_t> default_ints;
  std::vector<double> default_reals;

  /// Borrows from this parameter.
  kr_value default_value() const;
  bool is_default(const kr_value& value) const;
};

struct Schema {
  /// With its namespace and overload.
  std::string name;
  std::vector<Parameter> arguments;
  std::vector<Parameter> results;

  std::string_view name_space() const { return std::string_view(name).substr(0, name.find(':')); }
};

Schema parse_schema(std::string_view text);

/// Whether the two have the same results, and the same arguments as far as the shorter one goes.
bool agree(const Schema& left, const Schema& right);

}  // namespace keyrail::core
