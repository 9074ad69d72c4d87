// Matches the arguments of a call with the parameters of one overload.
#pragma once

#include "conversion.hpp"

namespace keyrail::script {

struct Formal {
  std::string_view name;
  Type type;
  bool has_default = false;
  bool is_keyword_only = false;
  Leeway leeway = {};
};

struct Formals {
  std::vector<Formal> each = {};
  /// The type of any number of further arguments.
  std::optional<Type> rest = {};
  /// A list that is the last positional parameter may be spelt out, as in `x.view(2, 3)`.
  bool gathers = false;
};

struct Actual {
  Term term;
  /// Empty for one given by position. Those come first.
  std::string_view keyword = {};
};

using Actuals = std::vector<Actual>;

struct Match {
  /// The argument for each parameter, or none for its default.
  std::vector<std::optional<size_t>> sources = {};
  /// The parameter that gathers all the positional arguments from its own on.
  std::optional<size_t> gathering = {};
  Bindings bindings = {};
  int cost = 0;
};

/// Adds no node. If they do not fit, `reason` says why.
std::optional<Match> match_arguments(Builder& builder, const Formals& formals,
                                     const Actuals& actuals, std::string* reason = nullptr);

/// One for each parameter, or none for its default, and then the rest.
std::vector<std::optional<Term>> convert_arguments(Builder& builder, const Formals& formals,
                                                   const Actuals& actuals, const Match& match);

/// "(x: Tensor, dim: int = ...)" and "(Tensor, dim=int)".
std::string to_text(const Formals& formals);
std::string to_text(const Actuals& actuals);

}  // namespace keyrail::script
