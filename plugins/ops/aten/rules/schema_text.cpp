#include "rules/schema_text.hpp"

#include <keyrail/text.hpp>

namespace keyrail::aten {
namespace {

constexpr std::string_view tensor_type = "Tensor";

// Removes the first item from a list that has no comma inside an item.
std::string_view take_item(std::string_view& list) {
  const size_t comma = list.find(", ");
  const std::string_view item = list.substr(0, comma);
  list = comma == std::string_view::npos ? "" : list.substr(comma + 2);
  return item;
}

}  // namespace

SchemaText::SchemaText(std::string_view schema) {
  constexpr std::string_view arrow = ") -> ";
  const size_t open = schema.find('(');
  const size_t close = schema.find(arrow);
  name_ = schema.substr(0, open);
  arguments_ = schema.substr(open + 1, close - open - 1);
  results_ = schema.substr(close + arrow.size());
  if (results_.starts_with('(')) {
    results_ = results_.substr(1, results_.size() - 2);
  }
}

uint32_t SchemaText::leading_tensors() const {
  std::string_view rest = arguments_;
  uint32_t count = 0;
  while (take_item(rest).starts_with(tensor_type)) {
    ++count;
  }
  return count;
}

std::string SchemaText::name_with(std::string_view suffix) const {
  return text(base_name(), suffix, name_.substr(base_name().size()));
}

std::string_view SchemaText::after_first_type() const {
  return arguments_.substr(is_view() ? arguments_.find(')') + 1 : tensor_type.size());
}

std::string SchemaText::inplace(std::string_view name) const {
  return text(name.empty() ? name_with("_") : name, "(Tensor(a!)", after_first_type(),
              ") -> Tensor(a!)");
}

std::string SchemaText::copy() const {
  return text(name_with("_copy"), "(Tensor", after_first_type(), ") -> Tensor",
              results_.ends_with("[]") ? "[]" : "");
}

std::string SchemaText::out(std::string_view overload, std::span<const char* const> names) const {
  std::string arguments(arguments_);
  // The tensor to write stands in for a factory's options.
  constexpr std::string_view last_option = "bool? pin_memory=None";
  if (const size_t last = arguments.find(last_option); last != std::string::npos) {
    const size_t first = arguments.find(", ScalarType? dtype");
    arguments.erase(first, last + last_option.size() - first);
  }
  if (arguments.find(", *") == std::string::npos) {
    arguments += ", *";
  }
  if (results_.ends_with("[]")) {
    return text(base_name(), ".", overload, "(", arguments, ", Tensor(a!)[] out) -> ()");
  }
  std::string results;
  size_t count = 0;
  for (std::string_view rest = results_; !rest.empty(); ++count) {
    // Empty, or a space and the result's name.
    const std::string_view label = take_item(rest).substr(tensor_type.size());
    const std::string type = text("Tensor(", static_cast<char>('a' + count), "!)");
    const std::string_view usual = label.empty() ? "out" : label.substr(1);
    arguments += text(", ", type, " ", names.empty() ? usual : names[count]);
    results += text(count > 0 ? ", " : "", type, label);
  }
  return text(base_name(), ".", overload, "(", arguments, ") -> ",
              count > 1 ? text("(", results, ")") : results);
}

std::string SchemaText::usual_out() const {
  return out(name_ == base_name() ? "out" : text(name_.substr(base_name().size() + 1), "_out"), {});
}

}  // namespace keyrail::aten
