#include "json.hpp"

#include "files/json_size.hpp"
#include "files/parsed_json.hpp"
#include "limits.hpp"

#include <nlohmann/json.hpp>

#include <limits>

namespace keyrail::model {

JsonDocument::JsonDocument(std::string_view source, std::string name) : name_(std::move(name)) {
  const files::JsonSize size = files::measure_json(source, json_value_limit.most);
  json_depth_limit.check(size.depth);
  json_value_limit.check(size.values);
  const files::ParsedJson parsed = files::parse_json(source);
  if (!parsed.root) {
    damaged(name_, " ", parsed.problem);
  }
  root_ = parsed.root;
}

void JsonView::require(bool holds, std::string_view expected) const {
  if (!holds) {
    damaged("expected ", expected, " in '", key_, "', got ", value_->type_name());
  }
}

std::optional<JsonView> JsonView::find(std::string_view key) const {
  require(value_->is_object(), "an object");
  const auto& object = value_->get_ref<const nlohmann::json::object_t&>();
  const auto found = object.find(key);
  if (found == object.end() || found->second.is_null()) {
    return std::nullopt;
  }
  return JsonView(found->second, found->first);
}

JsonView JsonView::operator[](std::string_view key) const {
  const std::optional<JsonView> found = find(key);
  if (!found) {
    damaged("'", key_, "' lacks '", key, "'");
  }
  return *found;
}

std::vector<JsonView> JsonView::fields() const {
  require(value_->is_object(), "an object");
  std::vector<JsonView> fields;
  for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>()) {
    fields.emplace_back(value, key);
  }
  return fields;
}

JsonView JsonView::choice() const {
  require(value_->is_object() && value_->size() == 1, "an object with one field");
  const auto only = value_->begin();
  return {only.value(), only.key()};
}

std::vector<JsonView> JsonView::items() const {
  require(is_array(), "an array");
  std::vector<JsonView> items;
  items.reserve(value_->size());
  for (const nlohmann::json& item : *value_) {
    items.emplace_back(item, key_);
  }
  return items;
}

bool JsonView::is_null() const { return value_->is_null(); }
bool JsonView::is_boolean() const { return value_->is_boolean(); }
bool JsonView::is_string() const { return value_->is_string(); }
bool JsonView::is_array() const { return value_->is_array(); }

bool JsonView::is_integer() const {
  return value_->is_number_unsigned() ? value_->get<uint64_t>() <= INT64_MAX
                                      : value_->is_number_integer();
}

const std::string& JsonView::string() const {
  require(is_string(), "a string");
  return value_->get_ref<const std::string&>();
}

int64_t JsonView::integer() const {
  require(is_integer(), "a 64-bit integer");
  return value_->get<int64_t>();
}

bool JsonView::boolean() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double JsonView::real() const {
  using Limits = std::numeric_limits<double>;
  if (is_string() && (string() == "Infinity" || string() == "-Infinity")) {
    return string() == "Infinity" ? Limits::infinity() : -Limits::infinity();
  }
  if (is_string() && string() == "NaN") {
    return Limits::quiet_NaN();
  }
  require(value_->is_number(), "a number");
  return value_->get<double>();
}

}  // namespace keyrail::model
