#include <keyrail/report_file.hpp>

#include <keyrail/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace keyrail {
namespace {

// Models and tensor files have a NUL among their first bytes, and a report never has one.
bool holds_binary_data(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return false;
  }
  std::array<char, 512> start{};
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const ssize_t count = read(descriptor, start.data(), start.size());
  close(descriptor);
  return count > 0 && std::memchr(start.data(), 0, count) != nullptr;
}

}  // namespace

ReportFile::ReportFile(std::string path, std::string kind, std::string option)
    : path_(std::move(path)),
      kind_(std::move(kind)),
      option_(std::move(option)),
      descriptor_(STDERR_FILENO) {
  if (!path_.empty()) {
    if (holds_binary_data(path_)) {
      fail(ErrorKind::io, "will not write the ", kind_, " over ", printable(path_),
           ", which is not text\n  Choose another place with ", option_, "=PATH.");
    }
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) {
    fail_to("open");
  }
}

ReportFile::~ReportFile() {
  if (!path_.empty()) {
    close(descriptor_);
  }
}

void ReportFile::write(std::string_view piece) const {
  while (!piece.empty()) {
    const ssize_t count = ::write(descriptor_, piece.data(), piece.size());
    if (count >= 0) {
      piece.remove_prefix(count);
    } else if (errno != EINTR) {
      fail_to("write");
    }
  }
}

void ReportFile::take_back(size_t count) const {
  const off_t size = lseek(descriptor_, 0, SEEK_END);
  if (size < 0 || ftruncate(descriptor_, size - static_cast<off_t>(count)) != 0) {
    fail_to("continue");
  }
}

void ReportFile::fail_to(std::string_view action) const {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorKind::io, "cannot ", action, " the ", kind_,
       path_.empty() ? " on standard error" : " file " + printable(path_), ": ", reason,
       "\n  Choose another place with ", option_, "=PATH.");
}

}  // namespace keyrail
