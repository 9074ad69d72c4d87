// Writes zip files as tools other than PyTorch do, and wrong ones. Link with zlib.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

struct ZipRecord {
  std::string name;
  std::string content;
  bool deflate = false;
  /// Stated in place of the true size.
  std::optional<uint64_t> stated_size = {};
};

inline std::string little_endian(uint64_t number, size_t bytes) {
  return {reinterpret_cast<const char*>(&number), bytes};
}

inline std::string deflated(const std::string& content) {
  uLongf size = compressBound(content.size());
  std::string stream(size, '\0');
  compress(reinterpret_cast<Bytef*>(stream.data()), &size,
           reinterpret_cast<const Bytef*>(content.data()), content.size());
  // A zip record is a zlib stream without its two bytes of header and four of checksum.
  return stream.substr(2, size - 6);
}

/// With `zip64`, sizes and offsets go in the field that files of over 4 GB need.
inline std::string zip_of(const std::vector<ZipRecord>& records, bool zip64 = false) {
  const auto u16 = [](uint64_t number) { return little_endian(number, 2); };
  const auto u32 = [](uint64_t number) { return little_endian(number, 4); };
  const auto u64 = [](uint64_t number) { return little_endian(number, 8); };
  const auto narrow = [&](uint64_t number) { return u32(zip64 ? UINT32_MAX : number); };

  std::string body;
  std::string directory;
  for (const ZipRecord& record : records) {
    const std::string packed = record.deflate ? deflated(record.content) : record.content;
    const uint64_t size = record.stated_size.value_or(record.content.size());
    const auto* content = reinterpret_cast<const Bytef*>(record.content.data());
    const std::string extra =
        zip64 ? u16(1) + u16(24) + u64(size) + u64(packed.size()) + u64(body.size()) : "";
    const std::string fields = u16(45) + u16(0) + u16(record.deflate ? Z_DEFLATED : 0) + u32(0) +
                               u32(crc32_z(0, content, record.content.size())) +
                               narrow(packed.size()) + narrow(size) + u16(record.name.size()) +
                               u16(extra.size());
    directory += "PK\1\2" + u16(45) + fields + std::string(10, '\0') + narrow(body.size()) +
                 record.name + extra;
    body += "PK\3\4" + fields + record.name + extra + packed;
  }
  return body + directory + "PK\5\6" + u32(0) + u16(records.size()) + u16(records.size()) +
         u32(directory.size()) + u32(body.size()) + u16(0);
}
