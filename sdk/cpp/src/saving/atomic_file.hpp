// The one way that Keyrail replaces a file. No error from here names the file: the caller does.
#pragma once

#include "descriptor.hpp"

#include <keyrail/tensor.hpp>

#include <sys/types.h>
#include <string>
#include <string_view>

namespace keyrail::files {

/// A file that appears whole at `commit`, or not at all. It keeps the permissions of the file that
/// it replaces, and its owner and group where it may. A symbolic link to that file stays a link.
class AtomicFile {
 public:
  /// `permissions`, less the umask, are for a file that replaces none.
  explicit AtomicFile(const std::string& path, mode_t permissions = 0666);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// In row-major order, from any device.
  void write_elements(const Tensor& tensor);
  void commit();

  /// It appends, and stays open after the commit.
  const Descriptor& descriptor() const { return file_; }

 private:
  /// False, with the reason in `errno`, if the unnamed file cannot have that name.
  bool link_as(const char* name) const;

  std::string path_;
  std::string folder_;
  Descriptor file_;
  /// Empty while the file has no name, which is how even a killed process leaves nothing behind.
  std::string temporary_path_;
};

}  // namespace keyrail::files
