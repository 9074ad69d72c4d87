#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace keyrail {

/// Where a mode's text goes. Each write is unbuffered, and whole or undone, so threads do not mix
/// theirs and a crash loses none. Whatever fails is an error. Threads may share it.
class ReportFile {
 public:
  /// When a file that is already there goes. A log is read as it grows, so it starts `at_once`.
  /// With `on_commit`, the old file outlives any failure before `commit`.
  enum class Replace { at_once, on_commit };

  /// Refuses to replace a file that holds something other than text. An empty path means standard
  /// error. Errors call it a `kind` of file ("log") and point to its `option` ("logging:file").
  ReportFile(std::string path, std::string kind, std::string option,
             Replace when = Replace::at_once);
  ReportFile(const ReportFile&) = delete;
  ReportFile& operator=(const ReportFile&) = delete;
  ~ReportFile();

  void write(std::string_view piece) const;
  /// Removes the last bytes that were written.
  void take_back(size_t count) const;
  /// Puts what was written in the old file's place, unless it is there. Later writes add to it.
  void commit() const;

 private:
  class Target;
  std::unique_ptr<Target> target_;
};

}  // namespace keyrail
