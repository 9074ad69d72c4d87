#include "forks.hpp"

#include <chrono>
#include <thread>

#include "native_call.hpp"

namespace keyrail::python {
namespace {

using namespace std::chrono_literals;

// After this, a call that is still running is stopped when it next checks for signals.
constexpr auto time_to_finish = 2s;
// Either side gives up after this, since each may hold something that the other needs.
constexpr auto time_to_give_up = 10s;

// The GIL guards these.
int threads_at_work = 0;
int forks_stopping_new_calls = 0;
int forks_stopping_all_work = 0;

struct ThreadState {
  int activities = 0;
  bool is_at_work = false;
  bool is_forking = false;
};
constinit thread_local ThreadState this_thread;

// It polls, so that it has no lock of its own for the child to inherit.
template <class Condition>
void wait_while(const Condition& holds, std::chrono::seconds longest) {
  const auto end = std::chrono::steady_clock::now() + longest;
  while (holds() && std::chrono::steady_clock::now() < end) {
    PyThreadState* const paused = PyEval_SaveThread();
    std::this_thread::sleep_for(1ms);
    resume(paused);
  }
}

// A call that has begun may go on at first: another thread may be waiting for a lock that it holds.
bool is_stopped() {
  const int forks =
      this_thread.activities == 0 ? forks_stopping_new_calls : forks_stopping_all_work;
  return forks > 0 && !this_thread.is_forking;
}

void set_at_work(bool is_at_work) {
  ThreadState& thread = this_thread;
  if (is_at_work && !thread.is_at_work && is_stopped()) [[unlikely]] {
    wait_while(is_stopped, time_to_give_up);
  }
  threads_at_work += int{is_at_work} - int{std::exchange(thread.is_at_work, is_at_work)};
}

bool others_are_at_work() { return threads_at_work > int{this_thread.is_at_work}; }

void before_fork() {
  this_thread.is_forking = true;
  ++forks_stopping_new_calls;
  wait_while(others_are_at_work, time_to_finish);
  ++forks_stopping_all_work;
  wait_while(others_are_at_work, time_to_give_up);
  const char* const warning =
      "forking while another thread is in a long Keyrail call: the child may hang if it uses "
      "Keyrail";
  if (others_are_at_work() && PyErr_WarnEx(PyExc_RuntimeWarning, warning, 1) != 0) {
    throw nb::python_error();
  }
}

void after_fork_in_parent() {
  if (std::exchange(this_thread.is_forking, false)) {
    --forks_stopping_new_calls;
    --forks_stopping_all_work;
  }
}

void after_fork_in_child() {
  this_thread.is_forking = false;
  threads_at_work = int{this_thread.is_at_work};
  forks_stopping_new_calls = forks_stopping_all_work = 0;
}

}  // namespace

Activity::Activity(bool is_work) : was_at_work_(this_thread.is_at_work) {
  set_at_work(is_work);
  ++this_thread.activities;
}

Activity::~Activity() {
  set_at_work(was_at_work_);
  --this_thread.activities;
}

void guard_against_forks() {
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before_fork),
      nb::arg("after_in_parent") = nb::cpp_function(after_fork_in_parent),
      nb::arg("after_in_child") = nb::cpp_function(after_fork_in_child));
}

}  // namespace keyrail::python
