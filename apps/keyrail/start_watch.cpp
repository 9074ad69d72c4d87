#include "start_watch.hpp"

#include <keyrail/error.hpp>

#include <unistd.h>
#include <atomic>
#include <cstdlib>

namespace keyrail::cli {
namespace {

constexpr unsigned patience_in_seconds = 10;

std::atomic<const StartWatch*> current = nullptr;
// A driver may start a process of its own, whose end is no failure of ours.
std::atomic<pid_t> watched_process = 0;

const StartWatch* active_watch() { return watched_process == getpid() ? current.load() : nullptr; }

void say(const std::string& message) {
  [[maybe_unused]] const ssize_t count = write(STDERR_FILENO, message.data(), message.size());
}

}  // namespace

StartWatch::StartWatch(const std::string& subject) {
  const auto message = [&](const char* severity, const std::string& what) {
    return text(severity, ": ", subject, what, "\n  Run `keyrail doctor` for details.\n");
  };
  crashed_ = message("error", " is unavailable: a plugin crashed while starting");
  exited_ = message("error", " is unavailable: a plugin ended the process while starting");
  slow_ = message("warning", text(" is still starting after ", patience_in_seconds, " s"));

  [[maybe_unused]] static const int registered = std::atexit(on_exit);
  watched_process = getpid();
  current = this;
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], &action, &earlier_[i]);
  }
  alarm(patience_in_seconds);
}

StartWatch::~StartWatch() {
  alarm(0);
  current = nullptr;
  for (size_t i = 0; i < signals.size(); ++i) {
    // A driver that has set a handler keeps it.
    struct sigaction now {};
    sigaction(signals[i], nullptr, &now);
    if (now.sa_handler == on_signal) {
      sigaction(signals[i], &earlier_[i], nullptr);
    }
  }
}

void StartWatch::on_signal(int number) {
  const StartWatch* watch = active_watch();
  if (watch == nullptr) {
    // A driver's handler has passed it on.
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if (number == SIGALRM) {
    say(watch->slow_);
  } else {
    say(watch->crashed_);
    _exit(EXIT_FAILURE);
  }
}

void StartWatch::on_exit() {
  if (const StartWatch* watch = active_watch()) {
    say(watch->exited_);
    _exit(EXIT_FAILURE);
  }
}

Device start_device(const std::string& name) {
  const StartWatch watch(name.empty() ? "the host device"
                                      : text("device \"", printable(name), "\""));
  return name.empty() ? Device() : Device(name);
}

}  // namespace keyrail::cli
