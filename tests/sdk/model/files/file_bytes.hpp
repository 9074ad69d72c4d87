#pragma once

#include "files/bytes.hpp"
#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

namespace files = keyrail::files;

inline std::string fixture(const std::string& name) { return KEYRAIL_FIXTURES "/" + name; }

/// A copy of exactly that size, so that a sanitizer sees any read past its end.
inline files::Bytes bytes_of(std::string content) {
  return files::Bytes(reinterpret_cast<std::byte*>(content.data()), content.size(), nullptr).copy();
}

/// Calls `read` with each beginning of `content`, and then with each of its bytes changed. Only an
/// Error may come of that. Returns how many of the beginnings were accepted.
template <class Read>
size_t read_damaged_copies(const std::string& content, Read read) {
  const auto accepts = [&](const std::string& damaged) {
    try {
      read(bytes_of(damaged));
      return true;
    } catch (const kr::Error&) {
      return false;
    }
  };
  size_t accepted = 0;
  for (size_t i = 0; i < content.size(); ++i) {
    accepted += accepts(content.substr(0, i)) ? 1 : 0;
    for (const int flipped_bits : {0x01, 0xff}) {
      std::string damaged = content;
      damaged[i] = static_cast<char>(damaged[i] ^ flipped_bits);
      accepts(damaged);
    }
  }
  return accepted;
}
