// Reads untrusted JSON. Whatever is missing or of the wrong type is an error that names its field.
#pragma once

#include <keyrail/error.hpp>
#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace keyrail::model {

template <class... Pieces>
[[noreturn]] void damaged(const Pieces&... pieces) {
  fail(ErrorKind::format, "the model is damaged: ", printable(text(pieces...)),
       ". Copy or export it again");
}

/// A value within a JsonDocument, which must outlive it.
class JsonView {
 public:
  JsonView(const nlohmann::json& value, std::string_view key) : value_(&value), key_(key) {}

  /// The name of the field that holds it.
  std::string_view key() const { return key_; }

  JsonView operator[](std::string_view key) const;
  /// Nothing for a field that is missing or null.
  std::optional<JsonView> find(std::string_view key) const;
  /// Sorted by key.
  std::vector<JsonView> fields() const;
  /// The one field of a tagged union, such as {"as_int": 3}.
  JsonView choice() const;
  std::vector<JsonView> items() const;

  bool is_null() const;
  bool is_boolean() const;
  bool is_string() const;
  bool is_integer() const;
  bool is_array() const;
  const std::string& string() const;
  int64_t integer() const;
  bool boolean() const;
  /// Also from the strings "Infinity", "-Infinity" and "NaN".
  double real() const;

 private:
  void require(bool holds, std::string_view expected) const;

  const nlohmann::json* value_;
  std::string_view key_;
};

class JsonDocument {
 public:
  /// `name` is for errors.
  JsonDocument(std::string_view source, std::string name);

  JsonView root() const { return {*root_, name_}; }

 private:
  std::string name_;
  std::shared_ptr<const nlohmann::json> root_;
};

}  // namespace keyrail::model
