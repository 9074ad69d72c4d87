// The parameters, buffers and constant tensors of an export.
#pragma once

#include "files/pickle.hpp"
#include "files/zip_archive.hpp"
#include "json.hpp"

#include <set>

namespace keyrail::model {

class WeightReader {
 public:
  /// `folder` is "weights" or "constants".
  WeightReader(const files::ZipArchive& archive, std::string folder);

  /// A host tensor over the mapped file. Those that share a record share a storage.
  Tensor read(const std::string& name);

 private:
  Tensor read_record(const std::string& name);

  const files::ZipArchive& archive_;
  std::string folder_;
  std::optional<JsonDocument> config_;
  std::map<std::string, Storage, std::less<>> storages_;
  std::set<std::string> checked_bools_;
  /// In place of the config, PyTorch 2.8 wrote one checkpoint for each folder.
  std::map<std::string, Tensor, std::less<>> checkpoint_;
};

}  // namespace keyrail::model
