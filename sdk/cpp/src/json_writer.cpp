#include <keyrail/detail/json_writer.hpp>

#include <bit>
#include <cmath>

namespace keyrail {
namespace {

std::string escape(unsigned char code) {
  constexpr std::string_view hex = "0123456789abcdef";
  return text("\\u00", hex[code >> 4], hex[code & 0xfU]);
}

// Appends the character that starts `rest`, and returns how many bytes it took.
size_t append_character(std::string& out, std::string_view rest) {
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(rest[i]); };
  if (byte(0) < 0x20 || byte(0) == 0x7f) {
    out += escape(byte(0));
    return 1;
  }
  if (byte(0) < 0x80) {
    out += byte(0) == '"' || byte(0) == '\\' ? "\\" : "";
    out += rest[0];
    return 1;
  }
  // U+0080 to U+009F are valid in JSON, but terminals act on them.
  if (byte(0) == 0xc2 && rest.size() > 1 && byte(1) >= 0x80 && byte(1) < 0xa0) {
    out += escape(byte(1));
    return 2;
  }
  const std::string_view character = rest.substr(0, std::countl_one(byte(0)));
  if (printable(character) != character) {
    out += "\\ufffd";
    return 1;
  }
  out += character;
  return character.size();
}

}  // namespace

Json::Json(std::string_view string) : text_("\"") {
  while (!string.empty()) {
    string.remove_prefix(append_character(text_, string));
  }
  text_ += '"';
}

Json::Json(double number) : text_(std::isnan(number) ? "nan" : keyrail::text(number)) {
  if (!std::isfinite(number)) {
    text_ = '"' + text_ + '"';
  }
}

Json Json::object(const Members& members) {
  std::vector<std::string> texts;
  texts.reserve(members.size());
  for (const auto& [key, value] : members) {
    texts.push_back(Json(key).text_ + ": " + value.text_);
  }
  Json json;
  json.text_ = keyrail::text("{", texts, "}");
  return json;
}

Json Json::array(const std::vector<Json>& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Json& item : items) {
    texts.push_back(item.text_);
  }
  Json json;
  json.text_ = keyrail::text("[", texts, "]");
  return json;
}

}  // namespace keyrail
