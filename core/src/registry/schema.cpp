#include "registry/schema.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "failure.hpp"
#include "identifier.hpp"
#include "value.hpp"

namespace keyrail::core {
namespace {

constexpr uint64_t anything = kind_bit(KR_KIND_LIST) * 2 - 1;

struct BaseType {
  std::string_view name;
  uint64_t kinds;
  kr_kind list;
};

// A generator travels as a tensor that holds its state.
constexpr auto base_types = std::to_array<BaseType>({
    {"Tensor", kind_bit(KR_KIND_TENSOR), KR_KIND_TENSOR_LIST},
    {"int", kind_bit(KR_KIND_INT), KR_KIND_INT_LIST},
    {"SymInt", kind_bit(KR_KIND_INT), KR_KIND_INT_LIST},
    {"bool", kind_bit(KR_KIND_BOOL), KR_KIND_INT_LIST},
    {"SymBool", kind_bit(KR_KIND_BOOL), KR_KIND_INT_LIST},
    {"float", kind_bit(KR_KIND_FLOAT), KR_KIND_FLOAT_LIST},
    {"SymFloat", kind_bit(KR_KIND_FLOAT), KR_KIND_FLOAT_LIST},
    {"Scalar", number_kinds, KR_KIND_LIST},
    {"ScalarType", kind_bit(KR_KIND_DTYPE), KR_KIND_LIST},
    {"Device", kind_bit(KR_KIND_DEVICE), KR_KIND_LIST},
    {"DeviceIndex", kind_bit(KR_KIND_INT), KR_KIND_INT_LIST},
    {"Layout", kind_bit(KR_KIND_INT), KR_KIND_INT_LIST},
    {"MemoryFormat", kind_bit(KR_KIND_INT), KR_KIND_INT_LIST},
    {"str", kind_bit(KR_KIND_STRING), KR_KIND_LIST},
    {"Dimname", kind_bit(KR_KIND_STRING), KR_KIND_LIST},
    {"Generator", kind_bit(KR_KIND_TENSOR), KR_KIND_TENSOR_LIST},
    {"Any", anything, KR_KIND_LIST},
});

// The words that schemas use for enumerations' members.
constexpr auto named_constants = std::to_array<std::pair<std::string_view, int64_t>>({
    {"contiguous_format", 0},
    {"preserve_format", 1},
    {"strided", 0},
    {"Mean", 1},
    {"Sum", 2},
    {"long", KR_INT64},
    {"float", KR_FLOAT32},
});

template <class Number>
std::optional<Number> to_number(std::string_view word) {
  Number number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Schema schema() {
    Schema schema;
    schema.name = identifier("a namespace");
    expect("::");
    schema.name += join("::", identifier("a name"));
    if (accept(".")) {
      const std::string_view overload = identifier("an overload");
      schema.name += overload == "default" ? "" : join(".", overload);
    }
    expect("(");
    schema.arguments = arguments();
    expect("->");
    schema.results = results();
    skip_spaces();
    if (at_ != text_.size()) {
      refuse("expected the end");
    }
    if (schema.arguments.size() > KR_MAX_ARGUMENTS || schema.results.size() > KR_MAX_RESULTS) {
      refuse(join("the most is ", KR_MAX_ARGUMENTS, " arguments and ", KR_MAX_RESULTS, " results"));
    }
    return schema;
  }

 private:
  std::vector<Parameter> arguments() {
    std::vector<Parameter> arguments;
    const auto commas = static_cast<size_t>(std::ranges::count(text_, ','));
    arguments.reserve(std::min<size_t>(commas + 1, KR_MAX_ARGUMENTS));
    uint32_t flags = 0;
    comma_list(")", [&] {
      if (accept("*")) {
        flags = KR_ARGUMENT_KEYWORD_ONLY;
        return;
      }
      Parameter argument = typed();
      argument.name = identifier("an argument's name");
      argument.flags |= flags;
      for (const Parameter& earlier : arguments) {
        if (earlier.name == argument.name) {
          refuse(join("two arguments are named ", argument.name));
        }
      }
      if (accept("=")) {
        read_default(argument);
      }
      arguments.push_back(std::move(argument));
    });
    return arguments;
  }

  std::vector<Parameter> results() {
    std::vector<Parameter> results;
    const auto result = [&] {
      results.push_back(typed());
      results.back().name = span_of(is_identifier_char);
    };
    if (accept("(")) {
      comma_list(")", result);
    } else {
      result();
    }
    return results;
  }

  Parameter typed() {
    Parameter parameter;
    parameter.type = identifier("a type");
    const auto* base = std::find_if(base_types.begin(), base_types.end(),
                                    [&](const BaseType& t) { return t.name == parameter.type; });
    if (base == base_types.end()) {
      refuse(join("there is no type ", parameter.type));
    }
    parameter.kinds = base->kinds;
    read_alias(parameter);
    read_optional(parameter);
    if (accept("[")) {
      const std::string_view length = span_of(is_digit);
      expect("]");
      parameter.type += join("[", length, "]");
      parameter.fixed_length = to_number<uint32_t>(length).value_or(0);
      if (length.size() > 2 || parameter.fixed_length > KR_MAX_DIMS) {
        refuse(join("a fixed length is at most ", KR_MAX_DIMS));
      }
      const bool holds_none = (parameter.flags & KR_ARGUMENT_OPTIONAL) != 0;
      parameter.item_kinds = parameter.kinds;
      const bool is_plain = !holds_none || base->list == KR_KIND_TENSOR_LIST;
      parameter.kinds = is_plain ? kind_bit(base->list) : kind_bit(KR_KIND_LIST);
      parameter.flags &= ~KR_ARGUMENT_OPTIONAL;
      read_alias(parameter);
      read_optional(parameter);
    }
    return parameter;
  }

  // "(a)", "(a!)" or "(a -> *)".
  void read_alias(Parameter& parameter) {
    if (accept("(")) {
      parameter.alias = span_of(is_identifier_char);
      parameter.flags |= KR_ARGUMENT_ALIASED | (accept("!") ? KR_ARGUMENT_WRITTEN : 0);
      span_of([](char c) { return c != ')'; });
      expect(")");
    }
  }

  void read_optional(Parameter& parameter) {
    if (accept("?")) {
      parameter.type += '?';
      parameter.kinds |= kind_bit(KR_KIND_NONE);
      parameter.flags |= KR_ARGUMENT_OPTIONAL;
    }
  }

  void read_default(Parameter& parameter) {
    parameter.flags |= KR_ARGUMENT_HAS_DEFAULT;
    kr_value& value = parameter.bare_default;
    if (accept("'") || accept("\"")) {
      const size_t end = text_.find(text_[at_ - 1], at_);
      if (end == std::string_view::npos) {
        refuse("a string has no end");
      }
      value.kind = KR_KIND_STRING;
      parameter.default_string = text_.substr(at_, end - at_);
      at_ = end + 1;
    } else if (accept("[")) {
      value.kind = list_kind(parameter);
      comma_list("]", [&] { add_item(parameter, literal(parameter.item_kinds)); });
    } else if (parameter.fixed_length > 0 && !text_.substr(at_).starts_with("None")) {
      value.kind = list_kind(parameter);
      const kr_value item = literal(parameter.item_kinds);
      for (uint32_t i = 0; i < parameter.fixed_length; ++i) {
        add_item(parameter, item);
      }
    } else {
      value = literal(parameter.kinds);
    }
    if ((parameter.kinds & kind_bit(value.kind)) == 0) {
      refuse(join("the default of ", parameter.name, " is no ", parameter.type));
    }
  }

  static kr_kind list_kind(const Parameter& parameter) {
    for (const kr_kind kind : {KR_KIND_INT_LIST, KR_KIND_FLOAT_LIST, KR_KIND_TENSOR_LIST}) {
      if ((parameter.kinds & kind_bit(kind)) != 0) {
        return kind;
      }
    }
    return KR_KIND_LIST;
  }

  void add_item(Parameter& parameter, const kr_value& item) const {
    const bool fits = (parameter.item_kinds & kind_bit(item.kind)) != 0;
    if (fits && parameter.bare_default.kind == KR_KIND_INT_LIST) {
      parameter.default_ints.push_back(item.as.integer);
    } else if (fits && parameter.bare_default.kind == KR_KIND_FLOAT_LIST) {
      parameter.default_reals.push_back(item.as.real);
    } else {
      refuse(join("the default of ", parameter.name, " cannot hold ", kind_name(item.kind)));
    }
  }

  // A number is read as whichever of `kinds` suits it.
  kr_value literal(uint64_t kinds) {
    const std::string_view word =
        span_of([](char c) { return is_identifier_char(c) || c == '.' || c == '-' || c == '+'; });
    if (word == "None") {
      return {};
    }
    if (word == "True" || word == "False") {
      return {KR_KIND_BOOL, 0, {.integer = word == "True" ? 1 : 0}};
    }
    std::optional<int64_t> integer = to_number<int64_t>(word);
    for (const auto& [name, number] : named_constants) {
      integer = name == word ? number : integer;
    }
    for (const kr_kind kind : {KR_KIND_INT, KR_KIND_DTYPE}) {
      if (integer && (kinds & kind_bit(kind)) != 0) {
        return {kind, 0, {.integer = *integer}};
      }
    }
    if (const auto real = to_number<double>(word)) {
      return {KR_KIND_FLOAT, 0, {.real = *real}};
    }
    refuse("expected a default value");
  }

  void comma_list(std::string_view end, const auto& item) {
    if (!accept(end)) {
      do {
        item();
      } while (accept(","));
      expect(end);
    }
  }

  std::string_view identifier(std::string_view what) {
    const std::string_view word = span_of(is_identifier_char);
    if (!is_identifier(word)) {
      refuse(join("expected ", what));
    }
    return word;
  }

  std::string_view span_of(bool (*belongs)(char)) {
    skip_spaces();
    const size_t start = at_;
    while (at_ < text_.size() && belongs(text_[at_])) {
      ++at_;
    }
    return text_.substr(start, at_ - start);
  }

  bool accept(std::string_view token) {
    skip_spaces();
    const bool found = at_ < text_.size() && text_[at_] == token[0] &&
                       (token.size() == 1 || text_.substr(at_).starts_with(token));
    at_ += found ? token.size() : 0;
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) {
      refuse(join("expected \"", token, "\""));
    }
  }

  void skip_spaces() {
    while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t' || text_[at_] == '\n')) {
      ++at_;
    }
  }

  [[noreturn]] void refuse(std::string_view why) const {
    raise(KR_ERROR_VALUE, "bad schema \"", text_, "\": ", why, " at column ", at_ + 1);
  }

  std::string_view text_;
  size_t at_ = 0;
};

bool same_parameter(const Parameter& left, const Parameter& right) {
  return left.kinds == right.kinds && left.item_kinds == right.item_kinds &&
         ((left.flags ^ right.flags) & KR_ARGUMENT_WRITTEN) == 0;
}

}  // namespace

kr_value Parameter::default_value() const {
  kr_value value = bare_default;
  if (value.kind == KR_KIND_STRING) {
    value.size = default_string.size();
    value.as.string = default_string.c_str();
  } else if (value.kind == KR_KIND_INT_LIST) {
    value.size = default_ints.size();
    value.as.ints = default_ints.data();
  } else if (value.kind == KR_KIND_FLOAT_LIST) {
    value.size = default_reals.size();
    value.as.reals = default_reals.data();
  }
  return value;
}

bool Parameter::is_default(const kr_value& value) const {
  if ((flags & KR_ARGUMENT_HAS_DEFAULT) == 0 || value.kind != bare_default.kind) {
    return false;
  }
  switch (value.kind) {
    case KR_KIND_NONE:
      return true;
    case KR_KIND_FLOAT:
      return value.as.real == bare_default.as.real;
    case KR_KIND_STRING:
      return std::string_view(value.as.string, value.size) == default_string;
    case KR_KIND_INT_LIST:
      return std::equal(value.as.ints, value.as.ints + value.size, default_ints.begin(),
                        default_ints.end());
    case KR_KIND_FLOAT_LIST:
      return std::equal(value.as.reals, value.as.reals + value.size, default_reals.begin(),
                        default_reals.end());
    case KR_KIND_TENSOR_LIST:
    case KR_KIND_LIST:
      return value.size == 0;
    default:
      return value.as.integer == bare_default.as.integer;
  }
}

Schema parse_schema(std::string_view text) { return Parser(text).schema(); }

bool agree(const Schema& left, const Schema& right) {
  for (size_t i = 0; i < std::min(left.arguments.size(), right.arguments.size()); ++i) {
    if (left.arguments[i].name != right.arguments[i].name ||
        !same_parameter(left.arguments[i], right.arguments[i])) {
      return false;
    }
  }
  return std::equal(left.results.begin(), left.results.end(), right.results.begin(),
                    right.results.end(), same_parameter);
}

}  // namespace keyrail::core
