#include "declarations.hpp"

#include "complex/formulas.hpp"
#include "complex/routing.hpp"
#include "rules/derived_forms.hpp"
#include "rules/schema_text.hpp"

#include <keyrail/plugin.hpp>

namespace keyrail::aten {
namespace {

constexpr uint32_t pointwise_flags = KR_OP_POINTWISE | KR_OP_TAKES_NUMBERS;

std::string qualified(std::string_view unqualified) { return text("aten::", unqualified); }

kr_closure first_of(kr_closure preferred, kr_closure otherwise) {
  return preferred.function != nullptr ? preferred : otherwise;
}

}  // namespace

Declaration& Declaration::pointwise(const Pointwise& rule) {
  flags_ |= pointwise_flags;
  pointwise_ = rule;
  if (rule.operands == 0) {
    pointwise_->operands = SchemaText(schema_).leading_tensors();
  }
  return *this;
}

Declaration& Declaration::data_dependent() {
  flags_ |= KR_OP_DATA_DEPENDENT;
  return *this;
}

Declaration& Declaration::random() {
  flags_ |= KR_OP_RANDOM;
  return *this;
}

Declaration& Declaration::with_inplace(const char* name) {
  inplace_name_ = name;
  return *this;
}

Declaration& Declaration::with_copy() {
  has_copy_ = true;
  return *this;
}

Declaration& Declaration::with_out(const char* overload, std::initializer_list<const char*> names) {
  out_overload_ = overload;
  out_names_ = names;
  return *this;
}

Declaration& Declarations::primitive(const char* schema) {
  Declaration& op = add(schema, {}, {});
  op.flags_ = KR_OP_PRIMITIVE;
  return op;
}

Declaration& Declarations::alias(const char* schema, const char* target) {
  Declaration& op = add(schema, alias_form(qualified(target)), {});
  op.alias_of_ = target;
  return op;
}

Declaration& Declarations::add(const char* schema, kr_closure decomposition, kr_closure kernel) {
  Declaration& op = declared_.emplace_back();
  op.schema_ = schema;
  op.decomposition_ = decomposition;
  op.kernel_ = kernel;
  return op;
}

void Declarations::add_to(const Plugin& plugin) const {
  for (const Declaration& op : declared_) {
    add_to(plugin, op);
  }
}

uint32_t Declarations::flags_of(const Declaration& op) const {
  if (op.alias_of_.empty()) {
    return op.flags_;
  }
  for (const Declaration& target : declared_) {
    if (target.schema_.starts_with(op.alias_of_) && target.schema_[op.alias_of_.size()] == '(') {
      return flags_of(target) & ~KR_OP_PRIMITIVE;
    }
  }
  fail(ErrorKind::not_found, op.schema_, " is an alias of ", op.alias_of_, ", which is undeclared");
}

void Declarations::add_to(const Plugin& plugin, const Declaration& op) const {
  OperatorOptions options{flags_of(op), op.shape_rule_, op.adapter_, op.decomposition_};
  if (op.pointwise_) {
    const PointwiseClosures shared = pointwise_closures(*op.pointwise_, op.decomposition_);
    options.shape_rule = first_of(op.shape_rule_, shared.shape_rule);
    options.adapter = first_of(op.adapter_, shared.adapter);
    options.decomposition = shared.decomposition;
  }
  const SchemaText schema(op.schema_);
  // An alias leaves complex calls to its target, unless the two differ there, as vdot and dot do.
  const bool follows_target =
      !op.alias_of_.empty() && complex_formula(schema.name()).function == nullptr;
  if (!follows_target && !schema.is_view()) {
    route_complex_calls(schema.name(), op.pointwise_ && op.shape_rule_.function == nullptr,
                        options);
  }
  const std::string full_schema = qualified(op.schema_);
  plugin.add_operator(full_schema, options);
  if (op.kernel_.function != nullptr) {
    plugin.kernels_for_any_device().add(full_schema.c_str(), op.kernel_);
  }

  const auto add_form = [&](const std::string& form_schema, kr_closure (*form)(std::string)) {
    plugin.add_operator(qualified(form_schema), {.flags = options.flags & ~KR_OP_PRIMITIVE,
                                                 .decomposition = form(qualified(schema.name()))});
  };
  if (op.inplace_name_) {
    add_form(schema.inplace(*op.inplace_name_),
             schema.is_view() ? inplace_view_form : inplace_form);
  }
  if (op.has_copy_) {
    const std::string copy = schema.copy();
    add_form(copy, copy_form);
    const SchemaText copy_schema(copy);
    const auto form = copy.ends_with("[]") ? list_out_form : out_form;
    plugin.add_operator(qualified(copy_schema.usual_out()),
                        {.decomposition = form(qualified(copy_schema.name()))});
  }
  if (!op.out_overload_.empty()) {
    add_form(schema.out(op.out_overload_, op.out_names_), out_form);
  }
}

}  // namespace keyrail::aten
