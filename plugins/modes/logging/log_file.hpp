#pragma once

#include <string>
#include <string_view>

namespace keyrail::logging {

/// Where lines go. Each is one unbuffered write, so threads do not mix theirs and a crash loses
/// none.
class LogFile {
 public:
  /// An empty path means standard error.
  explicit LogFile(std::string path);
  LogFile(const LogFile&) = delete;
  LogFile& operator=(const LogFile&) = delete;
  ~LogFile();

  void write_line(std::string line) const;

 private:
  [[noreturn]] void fail_to(std::string_view action) const;

  std::string path_;
  int descriptor_;
};

}  // namespace keyrail::logging
