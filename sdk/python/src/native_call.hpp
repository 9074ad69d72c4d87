// A Python thread's stay in the runtime: the GIL, and what has to be carried across the C ABI.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "classes.hpp"
#include "forks.hpp"

namespace keyrail::python {

/// As CPython's vectorcall passes them.
struct Arguments {
  std::span<PyObject* const> positional;
  std::span<PyObject* const> keyword_names;

  PyObject* keyword_value(size_t i) const { return positional.data()[positional.size() + i]; }
  /// The positional arguments, then the keywords' values.
  std::span<PyObject* const> all() const {
    return {positional.data(), positional.size() + keyword_names.size()};
  }
};

/// Takes the GIL back.
void resume(PyThreadState* paused) noexcept;

/// Lets other threads run while it lives.
class Unlocked {
 public:
  explicit Unlocked(bool release = true) {
    if (release) {
      work_.emplace(true);
      paused_ = PyEval_SaveThread();
    }
  }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    if (paused_ != nullptr) {
      resume(paused_);
    }
  }

 private:
  std::optional<Activity> work_;
  PyThreadState* paused_ = nullptr;
};

/// Holds the GIL while it lives, on any thread.
class Locked {
 public:
  Locked();
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = PyGILState_LOCKED;
};

/// A deleter for any thread. Once Python has shut down, it leaves the object alone.
void release_object(void* object) noexcept;

/// Python before 3.14 ends a daemon thread at exit by unwinding it, which aborts the process at the
/// first C function. Such a thread waits here instead, as it does in later versions.
[[noreturn]] void wait_for_exit() noexcept;

/// A thread must not wait for its turn in a mode with the GIL held, since the mode may need it.
inline bool has_modes() {
  return (api().thread_keys() & (KR_KEY_FUNCTION_MODE | KR_KEY_DISPATCH_MODE)) != 0;
}

struct PythonCall;

/// One call into the runtime. Handlers that it reaches find it through `innermost`.
class NativeCall {
 public:
  explicit NativeCall(Arguments arguments = {})
      : arguments_(arguments), outer_(std::exchange(current, this)) {}
  NativeCall(const NativeCall&) = delete;
  NativeCall& operator=(const NativeCall&) = delete;
  ~NativeCall() { current = outer_; }

  /// NULL on a thread that Python did not call from.
  static NativeCall* innermost() { return current; }
  /// Makes the runtime's warnings Python's, on threads that have a call.
  static void take_over_warnings();

  /// Runs `body`, which may throw Error. An exception from a Python handler arrives as itself.
  template <class Body>
  [[gnu::always_inline]] void run(bool release_gil, Body&& body) {
    try {
      const Unlocked unlocked(release_gil);
      body();
    } catch (const Error& error) {
      raise_own_exception_for(error);
      throw;
    }
    if (!warnings_.empty()) [[unlikely]] {
      issue_warnings();
    }
  }

  /// Keeps a handler's exception, which crosses the ABI as `message`.
  void keep(nb::handle exception, std::string message) {
    exception_ = nb::borrow(exception);
    exception_message_ = std::move(message);
  }

  const Arguments& arguments() const { return arguments_; }
  /// The argument that holds `tensor`, in this call or one that led to it, or NULL.
  PyObject* object_holding(const kr_tensor* tensor) const;

  /// The call as it was written, for handlers at the function level.
  struct Written {
    PyObject* function = nullptr;
    const kr_operator* op = nullptr;
    const kr_value* values = nullptr;
    /// Both set if `op` only stands in for `function`, whose result may then be anything.
    const PythonCall* call = nullptr;
    nb::object* result = nullptr;
  };
  Written written;

 private:
  void raise_own_exception_for(const Error& error);
  void issue_warnings();

  static constinit inline thread_local NativeCall* current = nullptr;

  Arguments arguments_;
  NativeCall* outer_;
  nb::object exception_;
  std::string exception_message_;
  std::vector<std::string> warnings_;
};

/// For a call that may block, and whose arguments no handler needs.
template <class Body>
void without_gil(Body&& body) {
  NativeCall().run(true, body);
}

}  // namespace keyrail::python
