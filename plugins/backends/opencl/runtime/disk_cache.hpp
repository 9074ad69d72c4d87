#pragma once

#include <optional>
#include <string>

namespace keyrail::opencl {

/// Keeps compiled programs between runs, in $XDG_CACHE_HOME/keyrail/opencl. Several processes may
/// share it. It only saves time, so nothing that is wrong with it is an error.
class DiskCache {
 public:
  DiskCache();

  /// False if the environment names no folder, or once a write has failed.
  bool is_writable() const { return is_writable_; }
  /// Nothing unless an entry for exactly this key is there, and is whole.
  std::optional<std::string> read(const std::string& key) const;
  /// Replaces the entry in one step, or warns.
  void write(const std::string& key, const std::string& binary);

 private:
  std::string folder_;
  bool is_writable_;
};

}  // namespace keyrail::opencl
