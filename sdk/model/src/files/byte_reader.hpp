#pragma once

#include <keyrail/error.hpp>

#include <bit>
#include <cstring>
#include <string_view>

namespace keyrail::files {

static_assert(std::endian::native == std::endian::little,
              "tensors are mapped from little-endian files as they are");

/// Reads little-endian fields in turn, and fails rather than pass the end.
class ByteReader {
 public:
  /// `what` names the data in that failure: "the pickle".
  ByteReader(std::string_view bytes, std::string_view what) : rest_(bytes), what_(what) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) {
      fail(ErrorKind::format, what_, " is cut short. Copy or download the file again.");
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number take() {
    Number number{};
    std::memcpy(&number, take(sizeof(Number)).data(), sizeof(Number));
    return number;
  }

 private:
  std::string_view rest_;
  std::string_view what_;
};

}  // namespace keyrail::files
