#include "log_file.hpp"

#include <keyrail/error.hpp>

#include <fcntl.h>
#include <unistd.h>
#include <cerrno>
#include <system_error>

namespace keyrail::logging {

LogFile::LogFile(std::string path) : path_(std::move(path)), descriptor_(STDERR_FILENO) {
  if (!path_.empty()) {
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
