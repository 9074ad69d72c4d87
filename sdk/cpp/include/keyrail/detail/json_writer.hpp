// Writes one-line JSON, for logs and listings, without the build time of a JSON library. It is for
// Keyrail's own programs and plugins, and may change.
#pragma once

#include <keyrail/text.hpp>

#include <utility>
#include <vector>

namespace keyrail {

/// The text of a JSON value.
class Json {
 public:
  /// null.
  Json() = default;
  /// Control characters are escaped, and bytes that are not UTF-8 become U+FFFD.
  Json(std::string_view string);
  Json(const char* string) : Json(std::string_view(string)) {}
  Json(const std::string& string) : Json(std::string_view(string)) {}
  /// JSON has no numbers for them, so infinities and NaN become "inf", "-inf" and "nan".
  Json(double number);
  template <std::integral T>
  Json(T number) {
    if constexpr (std::same_as<T, bool>) {
      text_ = number ? "true" : "false";
    } else {
      text_ = std::to_string(number);
    }
  }

  using Members = std::vector<std::pair<std::string, Json>>;
  static Json object(const Members& members);
  static Json array(const std::vector<Json>& items);

  const std::string& text() const { return text_; }

 private:
  std::string text_ = "null";
};

}  // namespace keyrail
