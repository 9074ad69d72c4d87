#pragma once

#include <keyrail/device.hpp>

#include <array>
#include <csignal>
#include <string>

namespace keyrail::cli {

/// Held while plugins start in this process, where probing them first would start each driver
/// twice. A crash or an exit becomes an error that names what was starting, and a long wait gets a
/// warning. There is one at a time.
class StartWatch {
 public:
  /// `subject` is such as `device "cuda"`.
  explicit StartWatch(const std::string& subject);
  StartWatch(const StartWatch&) = delete;
  StartWatch& operator=(const StartWatch&) = delete;
  ~StartWatch();

 private:
  static constexpr std::array signals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM};

  static void on_signal(int number);
  static void on_exit();

  // Written beforehand, since a signal handler may not allocate.
  std::string crashed_;
  std::string exited_;
  std::string slow_;
  std::array<struct sigaction, signals.size()> earlier_{};
};

/// Finds it under a watch. An empty name is the host's.
Device start_device(const std::string& name);

}  // namespace keyrail::cli
