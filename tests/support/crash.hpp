// For plugins that go wrong on purpose.
#pragma once

#include <csignal>
#include <cstdlib>

/// Ends the process with SIGSEGV, in any build.
[[noreturn]] inline void crash() {
  // A sanitizer's handler, which asks for details, would turn the signal into an exit.
  struct sigaction action {};
  sigaction(SIGSEGV, nullptr, &action);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    std::signal(SIGSEGV, SIG_DFL);
  }
  std::raise(SIGSEGV);
  std::abort();
}
