#include "signature.hpp"

namespace keyrail::python {
namespace {

constexpr auto types = std::to_array<std::pair<std::string_view, Type>>({
    {"Tensor", Type::tensor},
    {"Generator", Type::tensor},
    {"int", Type::integer},
    {"SymInt", Type::integer},
    {"DeviceIndex", Type::integer},
    {"bool", Type::boolean},
    {"SymBool", Type::boolean},
    {"float", Type::real},
    {"SymFloat", Type::real},
    {"Scalar", Type::scalar},
    {"ScalarType", Type::dtype},
    {"Device", Type::device},
    {"Layout", Type::layout},
    {"MemoryFormat", Type::memory_format},
    {"str", Type::string},
    {"Dimname", Type::string},
    {"Any", Type::any},
});

// The other keywords that PyTorch's functions take for a parameter.
constexpr auto synonyms = std::to_array<std::pair<std::string_view, const char*>>({
    {"self", "input"},
    {"dim", "axis"},
    {"keepdim", "keepdims"},
});

PyObject* interned(const char* name) {
  return owned(PyUnicode_InternFromString(name)).release().ptr();
}

bool is_dimension(std::string_view name) {
  return name.starts_with("dim") || name.starts_with("axis") || name.ends_with("_dim") ||
         name == "source" || name == "destination";
}

}  // namespace

Parameter::Parameter(const kr_argument* argument, Style style)
    : argument(argument), keywords{interned(argument->name)} {
  const std::string_view spelled = argument->type;
  const std::string_view base = spelled.substr(0, spelled.find_first_of("?["));
  for (const auto& [name, known] : types) {
    type = name == base ? known : type;
  }
  is_list = spelled.find('[') != std::string_view::npos;
  has_fixed_length = is_list && spelled.find("[]") == std::string_view::npos;
  items_may_be_none = spelled.find("?[") != std::string_view::npos || type == Type::any;
  takes_names = type == Type::integer && is_dimension(argument->name);
  for (const auto& [name, synonym] : synonyms) {
    if (style != Style::schema && name == argument->name) {
      keywords.push_back(interned(synonym));
    }
  }
}

Signature::Signature(Operator op, Style style) : op(op.raw()) {
  const bool is_method = style == Style::method || style == Style::symbol;
  for (const kr_argument* argument : op.arguments()) {
    const auto index = static_cast<uint32_t>(parameters.size());
    const Parameter& parameter = parameters.emplace_back(argument, style);
    is_factory |= std::string_view(argument->name) == "pin_memory" && style != Style::schema;
    if (!parameter.is(KR_ARGUMENT_KEYWORD_ONLY)) {
      const bool leads = is_method && std::string_view(argument->name) == "self";
      positions.insert(leads ? positions.begin() : positions.end(), index);
    } else if (parameter.is(KR_ARGUMENT_WRITTEN) && style != Style::schema) {
      outputs.push_back(index);
    }
  }
  if (style == Style::schema) {
    return;
  }
  if (positions.size() == (is_method ? 2 : 1)) {
    const Parameter& last = parameters[positions.back()];
    takes_varargs = last.is_list && last.type == Type::integer;
  }
  if (op.results().size() > 1) {
    const nb::object made =
        nb::module_::import_("keyrail._registry").attr("result_class")(op.raw()->name);
    result_class = made.is_none() ? nullptr : made.inc_ref().ptr();
  }
}

}  // namespace keyrail::python
