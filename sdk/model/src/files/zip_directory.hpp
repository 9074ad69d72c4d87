#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace keyrail::files {

/// What a zip file says about one of its records. Nothing here is checked against the file.
struct ZipEntry {
  std::string name;
  uint64_t data_offset;
  uint64_t packed_size;
  uint64_t size;
  uint32_t checksum;
  uint32_t method;
  bool encrypted;
};

inline constexpr size_t max_zip_entries = 1'000'000;

std::vector<ZipEntry> read_zip_directory(std::string_view file);

}  // namespace keyrail::files
