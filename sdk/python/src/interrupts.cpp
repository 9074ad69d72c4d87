#include "interrupts.hpp"

#include <ctime>

#include "native_call.hpp"

namespace keyrail::python {
namespace {

// Taking the GIL may mean a wait for another thread's turn to end, so it is done seldom.
constexpr int64_t milliseconds_between_checks = 50;

bool is_time_to_check() {
  static thread_local int64_t next = 0;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  const int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  if (now < next) {
    return false;
  }
  next = now + milliseconds_between_checks;
  return true;
}

// Only a call from Python has somewhere to raise to.
void run_signal_handlers(ModelStage /*stage*/, uint64_t /*done*/, uint64_t /*total*/) {
  if (!is_time_to_check() || NativeCall::innermost() == nullptr) {
    return;
  }
  const Locked locked;
  const Activity handling(/*is_work=*/false);
  if (PyErr_CheckSignals() != 0) {
    const char* const message = "a signal interrupted the model";
    NativeCall::innermost()->keep(nb::python_error().value(), message);
    fail(ErrorKind::runtime, message);
  }
}

}  // namespace

ModelOptions interruptible(ModelOptions options) {
  options.progress = run_signal_handlers;
  return options;
}

}  // namespace keyrail::python
