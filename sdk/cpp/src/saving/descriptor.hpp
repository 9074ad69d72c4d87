#pragma once

#include <keyrail/error.hpp>

#include <unistd.h>
#include <cerrno>
#include <system_error>
#include <utility>

namespace keyrail::files {

/// Owns a file descriptor, or holds the -1 of a failed `open`.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) {
      close(number_);
    }
  }

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

/// How many of the bytes were written. If not all, `errno` has the reason.
inline size_t write_all(int descriptor, std::string_view bytes) {
  size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = write(descriptor, bytes.data() + done, bytes.size() - done);
    if (count >= 0) {
      done += count;
    } else if (errno != EINTR) {
      break;
    }
  }
  return done;
}

/// Fails with "cannot ACTION: " and the reason in `errno`.
[[noreturn]] inline void fail_to(std::string_view action) {
  const int code = errno;
  fail(ErrorKind::io, "cannot ", action, ": ", std::generic_category().message(code));
}

}  // namespace keyrail::files
