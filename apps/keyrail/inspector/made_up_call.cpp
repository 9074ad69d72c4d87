#include "inspector/made_up_call.hpp"

#include "literal.hpp"

#include <keyrail/each_tensor.hpp>
#include <keyrail/inspect.hpp>

#include <algorithm>

namespace keyrail::cli {
namespace {

std::string_view trimmed(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
  return word.substr(0, word.find_last_not_of(' ') + 1);
}

[[noreturn]] void refuse(std::string_view word) {
  fail(
      ErrorKind::value, "cannot read the argument \"", printable(word),
      "\"\n  Arguments look like \"float32[2, 3]\", 0.5, dim=1, \"[2, 3]\", int64 and \"'text'\".");
}

// What stands between the commas of "[a, b[1, 2]]".
std::vector<std::string_view> items_of(std::string_view list) {
  const std::string_view inside = list.substr(1, list.size() - 2);
  std::vector<std::string_view> items;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < inside.size(); ++i) {
    depth += inside[i] == '[' || inside[i] == '(' ? 1 : 0;
    depth -= inside[i] == ']' || inside[i] == ')' ? 1 : 0;
    if (depth == 0 && inside[i] == ',') {
      items.push_back(inside.substr(start, i - start));
      start = i + 1;
    }
  }
  if (!trimmed(inside.substr(start)).empty()) {
    items.push_back(inside.substr(start));
  }
  return items;
}

Tensor tensor_of(DType dtype, std::string_view word, Device device) {
  const auto values = parse_literal(word.substr(word.find('[')));
  if (!values ||
      std::ranges::count(*values, kr_kind{KR_KIND_INT}, &Value::kind) != std::ssize(*values)) {
    refuse(word);
  }
  std::vector<int64_t> sizes(values->size());
  std::ranges::transform(*values, sizes.begin(), [](const Value& x) { return x.as<int64_t>(); });
  if (!device.has_data()) {
    return Tensor::empty(sizes, dtype, device);
  }
  const int fill = is_floating(dtype) || is_complex(dtype) ? 1 : 0;
  return Operator("aten::full").call(IntList(sizes), fill, dtype).to(device);
}

// A list holds single values.
Value value_of(std::string_view word, Device device, bool may_be_list) {
  word = trimmed(word);
  if (may_be_list && ((word.starts_with('[') && word.ends_with(']')) ||
                      (word.starts_with('(') && word.ends_with(')')))) {
    std::vector<Value> owners;
    std::vector<kr_value> items;
    for (const std::string_view item : items_of(word)) {
      items.push_back(owners.emplace_back(value_of(item, device, false)).raw());
    }
    return List<kr_value>(items);
  }
  const std::string_view head = word.substr(0, word.find('['));
  for (const DType dtype : dtypes_in(KR_ALL_DTYPES)) {
    if (head == name_of(dtype)) {
      return head == word ? Value(dtype) : Value(tensor_of(dtype, word, device));
    }
  }
  const auto values = parse_literal(word);
  if (!values || values->size() != 1 || word.find_first_of("[(") == 0) {
    refuse(word);
  }
  return values->front();
}

// Takes "name=" off the word, if it has that, and gives the argument's position.
size_t position_of(Operator op, std::string_view& word, size_t& next) {
  const size_t equals = word.find('=');
  if (equals == std::string_view::npos || word.find_first_of("'\"") < equals) {
    return next++;
  }
  const std::string_view name = trimmed(word.substr(0, equals));
  word.remove_prefix(equals + 1);
  const auto is_named = [&](const kr_argument* argument) { return argument->name == name; };
  return std::ranges::find_if(op.arguments(), is_named) - op.arguments().begin();
}

}  // namespace

std::vector<Value> make_up_arguments(Operator op, const std::vector<std::string>& words,
                                     Device device) {
  std::vector<std::optional<Value>> given(op.arguments().size());
  bool has_tensor = false;
  size_t next = 0;
  for (const std::string& whole : words) {
    std::string_view word = whole;
    const size_t position = position_of(op, word, next);
    if (position >= given.size() || given[position]) {
      fail(ErrorKind::type, op.name(), " has no place for \"", printable(trimmed(whole)),
           "\"\n  schema: ", op.schema());
    }
    given[position] = value_of(word, device, true);
    for_each_tensor(given[position]->raw(), [&](const Tensor& /*x*/) { has_tensor = true; });
  }

  std::vector<Value> values;
  for (size_t i = 0; i < given.size(); ++i) {
    const kr_argument& argument = *op.arguments()[i];
    if (given[i]) {
      values.push_back(std::move(*given[i]));
    } else if (!has_tensor && ((argument.kinds >> KR_KIND_DEVICE) & 1U) != 0) {
      values.emplace_back(device);
    } else if ((argument.flags & KR_ARGUMENT_HAS_DEFAULT) != 0) {
      values.emplace_back(argument.default_value);
    } else {
      fail(ErrorKind::type, op.name(), " needs the argument \"", argument.name,
           "\"\n  schema: ", op.schema());
    }
  }
  return values;
}

}  // namespace keyrail::cli
