#include "matching.hpp"

#include "unit.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

size_t count_positional(const Actuals& actuals) {
  return std::ranges::count(actuals, std::string_view(), &Actual::keyword);
}

class Matcher {
 public:
  Matcher(Builder& builder, const Formals& formals, const Actuals& actuals, std::string* reason)
      : builder_(builder),
        formals_(formals),
        actuals_(actuals),
        reason_(reason),
        given_(count_positional(actuals)),
        taken_(std::ranges::count(formals.each, false, &Formal::is_keyword_only)) {}

  std::optional<Match> match() {
    match_.sources.resize(formals_.each.size());
    return place_positional() && place_keywords() && check_types()
               ? std::optional(std::move(match_))
               : std::nullopt;
  }

 private:
  template <class... Pieces>
  bool refuse(const Pieces&... pieces) {
    if (reason_ != nullptr) {
      *reason_ = text(pieces...);
    }
    return false;
  }

  bool must_gather() const {
    if (!formals_.gathers || taken_ == 0 || given_ < taken_) {
      return false;
    }
    const Formal& last = formals_.each[taken_ - 1];
    const Term& first = actuals_[taken_ - 1].term;
    const bool is_single = !first.is(TypeKind::list) && !first.is(TypeKind::tuple) &&
                           !first.is_dtype && !builder_.facts(first).is_missing;
    return last.type.is(TypeKind::list) && is_single &&
           (given_ > taken_ || last.leeway.broadcast == 0);
  }

  bool place_positional() {
    if (must_gather()) {
      match_.gathering = taken_ - 1;
      match_.cost += reshaping_cost;
    } else if (given_ > taken_ && !formals_.rest) {
      return refuse("it takes at most ", taken_, " positional arguments, not ", given_);
    }
    for (size_t i = 0; i < std::min(given_, taken_); ++i) {
      match_.sources[i] = i;
    }
    return true;
  }

  bool place_keywords() {
    const std::vector<Formal>& each = formals_.each;
    for (size_t i = given_; i < actuals_.size(); ++i) {
      const std::string_view keyword = actuals_[i].keyword;
      auto formal = std::ranges::find(each, keyword, &Formal::name);
      // Python's `input` is a schema's `self`.
      if (formal == each.end() && keyword == "input" && formals_.gathers) {
        formal = std::ranges::find(each, std::string_view("self"), &Formal::name);
      }
      if (formal == each.end()) {
        return refuse("it has no parameter '", keyword, "'");
      }
      if (std::exchange(match_.sources[formal - each.begin()], i)) {
        return refuse("the argument '", keyword, "' is given twice");
      }
    }
    return true;
  }

  bool check_types() {
    for (size_t i = 0; i < formals_.each.size(); ++i) {
      const Formal& formal = formals_.each[i];
      if (match_.gathering == i) {
        if (!check_rest(i, {formal.name, formal.type.part(0)})) {
          return false;
        }
      } else if (match_.sources[i]) {
        if (!check(actuals_[*match_.sources[i]].term, formal)) {
          return false;
        }
      } else if (!formal.has_default) {
        return refuse("the argument '", formal.name, "' is missing");
      }
    }
    return !formals_.rest || check_rest(taken_, {"*args", *formals_.rest});
  }

  bool check_rest(size_t first, const Formal& formal) {
    for (size_t i = first; i < given_; ++i) {
      if (!check(actuals_[i].term, formal)) {
        return false;
      }
    }
    return true;
  }

  bool check(const Term& term, const Formal& formal) {
    const Conformance& conforms = builder_.unit.conformance();
    const bool fits = script::match(formal.type, term.type, match_.bindings, conforms);
    if (fits && !formal.leeway.is_dtype) {
      return true;
    }
    // A tuple that is to become a list says what the items are.
    const Type& wanted = formal.type.is_optional() ? formal.type.part(0) : formal.type;
    if (wanted.is(TypeKind::list) && wanted.part(0).is(TypeKind::variable) &&
        term.is(TypeKind::tuple) && !term.type.parts().empty()) {
      script::match(formal.type, Type::list(common_type(builder_, term.type.parts())),
                    match_.bindings, conforms);
    }
    const Type type = substitute(formal.type, match_.bindings);
    const std::optional<int> cost = conversion_cost(builder_, term, type, leeway_of(formal));
    match_.cost += cost.value_or(0);
    return cost || (reason_ != nullptr &&
                    refuse("the argument '", formal.name, "' must be ", type, ", not ", term.type,
                           builder_.unit.explain_misfit(term.type, type)));
  }

  // Numbers alone never make a call to an operator on tensors.
  Leeway leeway_of(const Formal& formal) const {
    Leeway leeway = formal.leeway;
    const auto is_tensor = [](const Actual& actual) { return actual.term.is(TypeKind::tensor); };
    leeway.wraps_numbers = leeway.wraps_numbers && std::ranges::any_of(actuals_, is_tensor);
    return leeway;
  }

  Builder& builder_;
  const Formals& formals_;
  const Actuals& actuals_;
  std::string* reason_;
  /// The numbers of positional arguments and parameters.
  size_t given_;
  size_t taken_;
  Match match_;
};

}  // namespace

std::optional<Match> match_arguments(Builder& builder, const Formals& formals,
                                     const Actuals& actuals, std::string* reason) {
  return Matcher(builder, formals, actuals, reason).match();
}

std::vector<std::optional<Term>> convert_arguments(Builder& builder, const Formals& formals,
                                                   const Actuals& actuals, const Match& match) {
  const auto from = [&](size_t first, const Type& type) {
    Terms terms;
    for (size_t i = first; i < count_positional(actuals); ++i) {
      terms.push_back(convert(builder, actuals[i].term, type, "an argument"));
    }
    return terms;
  };
  std::vector<std::optional<Term>> arguments(formals.each.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Formal& formal = formals.each[i];
    const Type type = substitute(formal.type, match.bindings);
    if (match.gathering == i) {
      arguments[i] = builder.list(from(i, type.part(0)), type.part(0));
    } else if (match.sources[i]) {
      const Term& given = actuals[*match.sources[i]].term;
      arguments[i] = convert(builder, given, type, formal.name, formal.leeway);
    }
  }
  if (formals.rest) {
    const Terms rest = from(std::ranges::count(formals.each, false, &Formal::is_keyword_only),
                            substitute(*formals.rest, match.bindings));
    arguments.insert(arguments.end(), rest.begin(), rest.end());
  }
  return arguments;
}

std::string to_text(const Formals& formals) {
  std::vector<std::string> pieces;
  bool has_star = false;
  for (const Formal& formal : formals.each) {
    if (formal.is_keyword_only && !std::exchange(has_star, true)) {
      pieces.emplace_back("*");
    }
    pieces.push_back(text(formal.name, ": ", formal.type, formal.has_default ? " = ..." : ""));
  }
  if (formals.rest) {
    pieces.push_back(text("*args: ", *formals.rest));
  }
  return text("(", pieces, ")");
}

std::string to_text(const Actuals& actuals) {
  std::vector<std::string> pieces;
  pieces.reserve(actuals.size());
  for (const Actual& actual : actuals) {
    pieces.push_back(text(actual.keyword, actual.keyword.empty() ? "" : "=", actual.term.type));
  }
  return text("(", pieces, ")");
}

}  // namespace keyrail::script
