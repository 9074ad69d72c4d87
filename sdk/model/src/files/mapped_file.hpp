// No error from this folder names its file: the caller adds that once, with `in_file`.
#pragma once

#include "bytes.hpp"

namespace keyrail::files {

/// Maps a file copy-on-write, so that writes never reach it. A pipe is read into memory. An empty
/// file is an error.
Bytes map_file(const std::string& path);

/// Runs `body`, and starts the message of any Error that it throws with "PATH: ".
template <class Body>
auto in_file(std::string_view path, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(error.kind(), printable(path), ": ", error.what());
  }
}

/// Gives back the whole pages in a range that nothing will read again. Those of a mapped file would
/// stay resident otherwise.
void drop_pages(void* start, size_t size);

}  // namespace keyrail::files
