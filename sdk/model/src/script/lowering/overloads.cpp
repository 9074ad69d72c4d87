#include "overloads.hpp"

#include "passing_errors.hpp"

#include <keyrail/discovery.hpp>

#include <algorithm>
#include <charconv>

namespace keyrail::script {
namespace {

TypeKind kind_named(std::string_view name) {
  static constexpr std::pair<std::string_view, TypeKind> kinds[] = {
      {"Tensor", TypeKind::tensor},  {"Generator", TypeKind::tensor},
      {"bool", TypeKind::boolean},   {"SymBool", TypeKind::boolean},
      {"float", TypeKind::real},     {"SymFloat", TypeKind::real},
      {"Scalar", TypeKind::number},  {"str", TypeKind::string},
      {"Dimname", TypeKind::string}, {"Device", TypeKind::device},
      {"Any", TypeKind::any}};
  for (const auto& [spelling, kind] : kinds) {
    if (spelling == name) {
      return kind;
    }
  }
  return TypeKind::integer;
}

// From a schema's "Tensor?[]" or "int[2]?".
Formal formal_for(const kr_argument& argument) {
  const std::string_view spelling = argument.type;
  const std::string_view base = spelling.substr(0, spelling.find_first_of("?["));
  const bool is_written = (argument.flags & KR_ARGUMENT_WRITTEN) != 0;
  Formal formal{.name = argument.name,
                .type = kind_named(base),
                .has_default = (argument.flags & KR_ARGUMENT_HAS_DEFAULT) != 0,
                .is_keyword_only = (argument.flags & KR_ARGUMENT_KEYWORD_ONLY) != 0,
                .leeway = {.is_operand = true,
                           .wraps_numbers = base == "Tensor" && !is_written,
                           .is_dtype = base == "ScalarType"}};
  for (size_t i = base.size(); i < spelling.size(); ++i) {
    if (spelling[i] == '?') {
      formal.type = Type::optional(formal.type);
    } else if (spelling[i] == '[') {
      formal.type = Type::list(formal.type);
      std::from_chars(&spelling[i + 1], spelling.end(), formal.leeway.broadcast);
    }
  }
  return formal;
}

Type result_of(const Operator& op) {
  Class named{.kind = Class::Kind::named_tuple};
  std::vector<Type> types;
  types.reserve(op.results().size());
  for (const kr_argument* result : op.results()) {
    types.push_back(formal_for(*result).type);
    if (*result->name != '\0') {
      named.fields.push_back({result->name, types.back()});
    }
  }
  if (types.size() < 2) {
    return types.empty() ? TypeKind::none : types[0];
  }
  if (named.fields.size() < types.size()) {
    return Type::tuple(std::move(types));
  }
  const std::string_view name = op.name().substr(op.name().find("::") + 2);
  named.name = text("torch.return_types.", name.substr(0, name.find('.')));
  return Type::of(std::make_shared<const Class>(std::move(named)));
}

bool is_overload_of(std::string_view candidate, std::string_view name) {
  constexpr std::string_view unnamed = ".default";
  if (name.ends_with(unnamed)) {
    return candidate == name.substr(0, name.size() - unnamed.size());
  }
  return candidate.starts_with(name) &&
         (candidate.size() == name.size() || candidate[name.size()] == '.');
}

}  // namespace

const std::vector<Overload>& Overloads::builtins(std::string_view name) {
  if (const auto found = builtins_.find(name); found != builtins_.end()) {
    return found->second;
  }
  std::vector<Overload> all;
  for (const Signature& signature : signatures_of(name)) {
    Overload overload{.formals = {.rest = signature.rest}, .signature = &signature};
    for (const Parameter& parameter : signature.parameters) {
      overload.formals.each.push_back({parameter.name, parameter.type,
                                       parameter.default_value.has_value(),
                                       parameter.is_keyword_only});
    }
    all.push_back(std::move(overload));
  }
  return builtins_.emplace(name, std::move(all)).first->second;
}

const std::vector<Overload>& Overloads::operators(std::string_view name) {
  if (const auto found = operators_.find(name); found != operators_.end()) {
    return found->second;
  }
  std::vector<Overload> all;
  for (const kr_operator* raw : name_space_of(name).operators) {
    const Operator op(raw);
    if (is_overload_of(op.name(), name)) {
      Overload overload{.formals = {.gathers = true}, .op = raw, .result = result_of(op)};
      for (const kr_argument* argument : op.arguments()) {
        overload.formals.each.push_back(formal_for(*argument));
      }
      all.push_back(std::move(overload));
    }
  }
  return operators_.emplace(name, std::move(all)).first->second;
}

std::string Overloads::explain_absence(std::string_view name) {
  const std::string& problem = name_space_of(name).problem;
  return problem.empty() ? "there is no such operator" : problem;
}

const Overloads::NameSpace& Overloads::name_space_of(std::string_view name) {
  const std::string prefix(name.substr(0, name.find("::")));
  if (const auto known = name_spaces_.find(prefix); known != name_spaces_.end()) {
    return known->second;
  }
  NameSpace found;
  if (prefix != "prim" && std::ranges::count(provided(Provision::operators), prefix) == 0) {
    found.problem = text("no plugin provides the namespace '", printable(prefix), "'");
  } else if (prefix != "prim") {
    try {
      for (const Operator& op : keyrail::operators(prefix)) {
        found.operators.push_back(op.raw());
      }
    } catch (const Error& error) {
      rethrow_if_passing(error);
      found.problem = error.message();
    }
  }
  return name_spaces_.emplace(prefix, std::move(found)).first->second;
}

}  // namespace keyrail::script
