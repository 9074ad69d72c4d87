#include "console.hpp"

#include <keyrail/error.hpp>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace keyrail::cli {
namespace {

// Warnings may come from any thread.
std::atomic<bool> status_shown = false;

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), text.size());
    if (count < 0 && errno != EINTR) {
      return false;
    }
    text.remove_prefix(count < 0 ? 0 : count);
  }
  return true;
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void set_up_console() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // The next file opened would take a closed stream's number, and then get its text. This holds
  // the number, and cannot be written.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) {
      open("/dev/null", O_RDONLY);
    }
  }
  api().set_warning_handler([](void*, const char* message) { report("warning", message); },
                            nullptr);
}

void print(std::string_view text) {
  show_status("");
  if (!write_all(STDOUT_FILENO, text)) {
    const std::string reason =
        errno == EBADF ? "it is closed" : std::generic_category().message(errno);
    fail(ErrorKind::io, "cannot write to standard output: ", reason);
  }
}

void report(std::string_view severity, std::string_view message) {
  show_status("");
  write_all(STDERR_FILENO, text(severity, ": ", printable_lines(message), "\n"));
}

bool can_show_status() {
  const char* terminal = std::getenv("TERM");
  return terminal != nullptr && std::string_view(terminal) != "dumb" &&
         tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void show_status(std::string_view line) {
  if (status_shown.exchange(!line.empty()) || !line.empty()) {
    // A line that wrapped could not be erased.
    write_all(STDERR_FILENO, text("\r", line.substr(0, terminal_width() - 1), "\x1b[K"));
  }
}

std::string printable_lines(std::string_view text) {
  std::string out;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    out += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return out + printable(text);
}

}  // namespace keyrail::cli
