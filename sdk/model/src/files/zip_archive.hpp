#pragma once

#include "bytes.hpp"

#include <map>
#include <vector>

namespace keyrail::files {

/// A zip file in memory. Where all records share one root folder, as in PyTorch's archives, names
/// leave it out: "models/model.json". It can be read from several threads.
class ZipArchive {
 public:
  /// Against bombs, the records' sizes may add up to this much, plus this many times the file's.
  static constexpr uint64_t expansion_allowance = uint64_t{256} << 20;
  static constexpr uint64_t max_expansion_ratio = 32;
  /// The most bytes in a record that is to be parsed.
  static constexpr uint64_t max_parsed_size = uint64_t{128} << 20;

  explicit ZipArchive(const Bytes& file);

  bool contains(std::string_view name) const { return records_.contains(name); }
  /// Sorted, without folders.
  std::vector<std::string> names() const;

  /// Once inflated.
  uint64_t size_of(std::string_view name) const { return find(name).size; }
  /// A record's content, checked against its checksum. Fails if it is longer than `most`.
  Bytes read(std::string_view name, uint64_t most = max_parsed_size) const;
  /// A record as host storage. One that is stored and aligned is neither copied nor read, so its
  /// checksum goes unchecked. Tensors that share a record must share one result of this. `flags`
  /// are KR_STORAGE_ bits.
  Storage storage(std::string_view name, uint32_t flags = 0) const;
  /// A record that is itself a zip file, over a copy: writes to its storages do not reach this one.
  ZipArchive nested(std::string_view name) const;

 private:
  struct Record {
    Bytes packed;
    uint64_t size;
    uint32_t checksum;
    bool deflated;
  };

  ZipArchive(const Bytes& file, uint64_t size_limit);
  const Record& find(std::string_view name) const;

  std::map<std::string, Record, std::less<>> records_;
  uint64_t size_limit_;
};

}  // namespace keyrail::files
