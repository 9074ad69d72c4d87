#include <keyrail/report_file.hpp>

#include "saving/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <array>
#include <cstring>
#include <mutex>
#include <optional>

namespace keyrail {
namespace {

// Models and tensor files have a NUL among their first bytes, and a report never has one.
bool holds_binary_data(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return false;
  }
  std::array<char, 512> start{};
  const files::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t count = read(file.number(), start.data(), start.size());
  return count > 0 && std::memchr(start.data(), 0, count) != nullptr;
}

// Not so for a device, a pipe or a file in a closed folder, nor for a name such as /dev/stdout,
// which stands for a file that is open already.
bool can_be_replaced(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) {
    return true;
  }
  const bool is_open =
      path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  return S_ISREG(facts.st_mode) && !is_open && access(folder.c_str(), W_OK) == 0;
}

bool shorten(int descriptor, size_t count) {
  const off_t size = lseek(descriptor, 0, SEEK_END);
  return size >= 0 && ftruncate(descriptor, size - static_cast<off_t>(count)) == 0;
}

}  // namespace

class ReportFile::Target {
 public:
  Target(std::string path, std::string kind, std::string option, Replace when)
      : path_(std::move(path)), kind_(std::move(kind)), option_(std::move(option)) {
    if (path_.empty()) {
      return;
    }
    if (holds_binary_data(path_)) {
      fail(ErrorKind::io, "will not write the ", kind_, " over ", printable(path_),
           ", which is not text\n  Choose another place with ", option_, "=PATH.");
    }
    if (when == Replace::on_commit && can_be_replaced(path_)) {
      explained("open", [&] { draft_.emplace(path_); });
      descriptor_ = draft_->descriptor().number();
      return;
    }
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      fail_to("open", errno);
    }
    opened_ = files::Descriptor(descriptor_);
  }

  void write(std::string_view piece) const {
    const size_t count = files::write_all(descriptor_, piece);
    if (count < piece.size()) {
      const int cause = errno;
      if (!path_.empty()) {
        shorten(descriptor_, count);
      }
      fail_to("write", cause);
    }
  }

  void take_back(size_t count) const {
    if (!shorten(descriptor_, count)) {
      fail_to("continue", errno);
    }
  }

  void commit() {
    const std::lock_guard lock(mutex_);
    if (draft_ && !is_committed_) {
      explained("write", [&] { draft_->commit(); });
      is_committed_ = true;
    }
  }

 private:
  template <class Step>
  void explained(std::string_view action, Step step) const {
    try {
      step();
    } catch (const Error& error) {
      // AtomicFile says "cannot ACTION: CAUSE".
      fail_to(action, error.message().substr(error.message().find(": ") + 2));
    }
  }

  [[noreturn]] void fail_to(std::string_view action, int code) const {
    fail_to(action, std::generic_category().message(code));
  }

  [[noreturn]] void fail_to(std::string_view action, const std::string& cause) const {
    fail(ErrorKind::io, "cannot ", action, " the ", kind_,
         path_.empty() ? " on standard error" : " file " + printable(path_), ": ", cause,
         "\n  Choose another place with ", option_, "=PATH.");
  }

  std::string path_;
  std::string kind_;
  std::string option_;
  /// Standard error, or that of one of the next two.
  int descriptor_ = STDERR_FILENO;
  files::Descriptor opened_;
  std::optional<files::AtomicFile> draft_;
  std::mutex mutex_;
  bool is_committed_ = false;
};

ReportFile::ReportFile(std::string path, std::string kind, std::string option, Replace when)
    : target_(std::make_unique<Target>(std::move(path), std::move(kind), std::move(option), when)) {
}

ReportFile::~ReportFile() = default;

void ReportFile::write(std::string_view piece) const { target_->write(piece); }

void ReportFile::take_back(size_t count) const { target_->take_back(count); }

void ReportFile::commit() const { target_->commit(); }

}  // namespace keyrail
