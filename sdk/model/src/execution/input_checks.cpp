#include "input_checks.hpp"

#include "graph/printing.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace keyrail::model {
namespace {

bool is_number(kr_kind kind) {
  return kind == KR_KIND_INT || kind == KR_KIND_FLOAT || kind == KR_KIND_BOOL;
}

// As in Python, an int will do for a float.
bool has_kind(const kr_value& value, kr_kind kind) {
  if (value.kind == KR_KIND_TENSOR && value.as.tensor == nullptr) {
    return false;
  }
  return value.kind == kind || (value.kind == KR_KIND_INT && kind == KR_KIND_FLOAT);
}

bool is_same(const kr_value& given, const kr_value& fixed) {
  if (fixed.kind == KR_KIND_FLOAT) {
    const auto real = Scalar(given).to<double>();
    return real == fixed.as.real || (std::isnan(real) && std::isnan(fixed.as.real));
  }
  return is_number(fixed.kind) ? given.as.integer == fixed.as.integer
                               : describe(given) == describe(fixed);
}

}  // namespace

InputChecks::InputChecks(const Function& function)
    : function_(function), leaves_(leaves_of(function.parameters)) {
  std::map<Linear, const Range*> ranges;
  for (const Range& range : function.ranges) {
    ranges.emplace(range.form, &range);
  }
  const auto add = [&](Guard::Source source, const Expression& formula) {
    const std::optional<Linear> form = as_linear(formula);
    const auto range = form ? ranges.find(*form) : ranges.end();
    dynamics_.push_back({source, &formula, form, range != ranges.end() ? range->second : nullptr});
  };
  for (size_t i = 0; i < leaves_.size(); ++i) {
    const Type& type = parameter(i).type;
    if (parameter(i).origin == Origin::constant) {
      continue;
    }
    least_count_ = i + 1;
    if (type.kind == KR_KIND_INT) {
      add({i, std::nullopt}, type.value);
    }
    for (size_t d = 0; type.sizes && d < type.sizes->size(); ++d) {
      if (!(*type.sizes)[d].fixed()) {
        add({i, d}, (*type.sizes)[d]);
      }
    }
  }
  std::stable_partition(dynamics_.begin(), dynamics_.end(),
                        [](const Dynamic& dynamic) { return dynamic.form.has_value(); });
}

void InputChecks::check(std::span<const kr_value> inputs) const {
  check_count(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    check_type(i, inputs[i]);
  }
  Symbols symbols(function_.graph.symbols.size());
  for (const Dynamic& dynamic : dynamics_) {
    bind(dynamic, inputs, symbols);
  }
  for (const Guard& guard : function_.guards) {
    check_guard(guard, inputs, symbols);
  }
}

const Variable& InputChecks::parameter(size_t index) const {
  return function_.graph.variables[function_.graph.body.parameters[index]];
}

void InputChecks::check_count(size_t count) const {
  if (count >= least_count_ && count <= leaves_.size()) {
    return;
  }
  std::vector<std::string> expected;
  expected.reserve(leaves_.size());
  for (size_t i = 0; i < leaves_.size(); ++i) {
    expected.push_back(
        text(printable(leaves_[i]->path), ": ", to_text(parameter(i).type, function_.graph)));
  }
  fail(ErrorKind::type, function_.name, " takes ", expected.size(),
       expected.size() == 1 ? " argument (" : " arguments (", expected, "), got ", count);
}

void InputChecks::check_type(size_t index, const kr_value& input) const {
  const Variable& expected = parameter(index);
  const bool is_fixed = expected.origin == Origin::constant;
  if (is_fixed && input.kind == KR_KIND_NONE) {
    return;
  }
  if (!has_kind(input, expected.type.kind)) {
    refuse(ErrorKind::type, index, input);
  }
  if (is_fixed && !is_same(input, expected.value.raw())) {
    refuse(ErrorKind::value, index, input, "the model was exported for that value alone");
  }
  if (input.kind != KR_KIND_TENSOR) {
    return;
  }
  const Tensor& tensor = unbox<Tensor>(input);
  if (tensor.dtype() != expected.type.dtype.value_or(tensor.dtype())) {
    refuse(ErrorKind::type, index, input);
  }
  const auto fits = [](const Expression& size, int64_t given) {
    return size.fixed().value_or(given) == given;
  };
  const auto& sizes = expected.type.sizes;
  if (sizes && !std::equal(sizes->begin(), sizes->end(), tensor.sizes().begin(),
                           tensor.sizes().end(), fits)) {
    refuse(ErrorKind::value, index, input);
  }
}

void InputChecks::bind(const Dynamic& dynamic, std::span<const kr_value> inputs,
                       Symbols& symbols) const {
  const auto given = read(dynamic.source, inputs).to<int64_t>();
  const auto must_be = [&](const auto&... pieces) {
    refuse(ErrorKind::value, dynamic.source.input, inputs[dynamic.source.input],
           text(label(dynamic.source), " must be ", pieces...));
  };
  if (dynamic.range != nullptr && given < dynamic.range->min) {
    must_be("at least ", dynamic.range->min);
  }
  if (dynamic.range != nullptr && given > dynamic.range->max) {
    must_be("at most ", dynamic.range->max);
  }

  if (dynamic.form && !symbols[dynamic.form->symbol]) {
    int64_t scaled = 0;
    if (__builtin_sub_overflow(given, dynamic.form->offset, &scaled) ||
        scaled % dynamic.form->scale != 0) {
      must_be("of the form ", to_text(*dynamic.formula, function_.graph.symbols));
    }
    symbols[dynamic.form->symbol] = scaled / dynamic.form->scale;
  }
  const std::optional<Scalar> expected = evaluate(*dynamic.formula, symbols);
  if (!expected || expected->to<int64_t>() == given) {
    return;
  }
  const auto shares_symbol = [&](const Dynamic& other) {
    return dynamic.form && other.form && other.form->symbol == dynamic.form->symbol;
  };
  const auto first = std::find_if(dynamics_.begin(), dynamics_.end(), shares_symbol);
  must_be(*expected, first == dynamics_.end() ? ""
                                              : text(", since ", label(first->source), " is ",
                                                     read(first->source, inputs)));
}

void InputChecks::check_guard(const Guard& guard, std::span<const kr_value> inputs,
                              Symbols& symbols) const {
  symbols.clear();
  for (const Guard::Source& source : guard.sources) {
    symbols.emplace_back(read(source, inputs));
  }
  if (evaluate(guard.condition, symbols).value_or(true).to<bool>()) {
    return;
  }
  std::vector<std::string> facts;
  facts.reserve(symbols.size());
  for (size_t i = 0; i < symbols.size(); ++i) {
    facts.push_back(text(label(guard.sources[i]), " is ", *symbols[i]));
  }
  fail(ErrorKind::value, "the model was exported for arguments with ",
       to_text(guard.condition, guard.symbols), ", but ", facts);
}

Scalar InputChecks::read(const Guard::Source& source, std::span<const kr_value> inputs) const {
  const Variable& variable = parameter(source.input);
  const kr_value& value =
      variable.origin == Origin::constant ? variable.value.raw() : inputs[source.input];
  return source.dim ? Scalar(unbox<Tensor>(value).size(*source.dim)) : unbox<Scalar>(value);
}

std::string InputChecks::label(const Guard::Source& source) const {
  return printable(leaves_[source.input]->path) +
         (source.dim ? text(".shape[", *source.dim, "]") : "");
}

void InputChecks::refuse(ErrorKind kind, size_t index, const kr_value& input,
                         const std::string& reason) const {
  const Variable& expected = parameter(index);
  fail(kind, "argument '", printable(leaves_[index]->path), "': expected ",
       expected.origin == Origin::constant ? describe(expected.value.raw())
                                           : to_text(expected.type, function_.graph),
       ", got ", describe(input), reason.empty() ? "" : ": ", reason);
}

}  // namespace keyrail::model
