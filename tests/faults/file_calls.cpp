#include "file_calls.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

std::function<int(std::string_view name)> before_file_call;

namespace {

template <class... Args>
int call(std::string_view name, long number, Args... args) {
  if (const int code = before_file_call ? before_file_call(name) : 0; code != 0) {
    errno = code;
    return -1;
  }
  return static_cast<int>(syscall(number, args...));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

int fsync(int file) { return call("fsync", SYS_fsync, file); }

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return call("linkat", SYS_linkat, from_folder, from, to_folder, to, flags);
}

int rename(const char* from, const char* to) noexcept {
  return call("rename", SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int access(const char* path, int mode) noexcept {
  return std::string_view(path).starts_with("/proc/")
             ? call("access", SYS_faccessat, AT_FDCWD, path, mode)
             : static_cast<int>(syscall(SYS_faccessat, AT_FDCWD, path, mode));
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
