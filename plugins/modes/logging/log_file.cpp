#include "log_file.hpp"

#include <keyrail/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace keyrail::logging {
namespace {

// Models and tensor files have a NUL among their first bytes, and a log never has one.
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

LogFile::LogFile(std::string path) : path_(std::move(path)), descriptor_(STDERR_FILENO) {
  if (!path_.empty()) {
    if (holds_binary_data(path_)) {
      fail(ErrorKind::io, "will not write the log over ", printable(path_),
           ", which is not text\n  Choose another place with logging:file=PATH.");
    }
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) {
    fail_to("open");
  }
}

LogFile::~LogFile() {
  if (!path_.empty()) {
    close(descriptor_);
  }
}

void LogFile::write_line(std::string line) const {
  line += '\n';
  std::string_view rest = line;
  while (!rest.empty()) {
    const ssize_t count = write(descriptor_, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if (errno != EINTR) {
      fail_to("write");
    }
  }
}

void LogFile::fail_to(std::string_view action) const {
  const std::string reason = std::generic_category().message(errno);
  fail(ErrorKind::io, "cannot ", action, " the log ",
       path_.empty() ? "on standard error" : "file " + printable(path_), ": ", reason,
       "\n  Choose another place with logging:file=PATH.");
}

}  // namespace keyrail::logging
