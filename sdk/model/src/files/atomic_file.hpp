#pragma once

#include "descriptor.hpp"

#include <keyrail/tensor.hpp>

#include <string>
#include <string_view>

namespace keyrail::files {

/// A file that appears whole at `commit`, or not at all. It keeps the permissions of the file that
/// it replaces, and a symbolic link to that file stays a link.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// In row-major order, from any device.
  void write_elements(const Tensor& tensor);
  void commit();

 private:
  std::string path_;
  std::string folder_;
  Descriptor file_;
  /// Empty while the file has no name, which is how even a killed process leaves nothing behind.
  std::string temporary_path_;
};

}  // namespace keyrail::files
