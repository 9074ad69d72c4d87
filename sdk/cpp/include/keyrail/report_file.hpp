#pragma once

#include <string>
#include <string_view>

namespace keyrail {

/// Where a mode's text goes. Each write is unbuffered and whole, so threads do not mix theirs and a
/// crash loses none. Whatever fails is an error.
class ReportFile {
 public:
  /// Empties the file, unless it holds something other than text. An empty path means standard
  /// error. Errors call it a `kind` of file ("log") and point to its `option` ("logging:file").
  ReportFile(std::string path, std::string kind, std::string option);
  ReportFile(const ReportFile&) = delete;
  ReportFile& operator=(const ReportFile&) = delete;
  ~ReportFile();

  void write(std::string_view piece) const;
  /// Removes the last bytes that were written.
  void take_back(size_t count) const;

 private:
  [[noreturn]] void fail_to(std::string_view action) const;

  std::string path_;
  std::string kind_;
  std::string option_;
  int descriptor_;
};

}  // namespace keyrail
