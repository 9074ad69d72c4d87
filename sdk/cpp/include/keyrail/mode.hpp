#pragma once

#include <keyrail/call.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace keyrail {

enum class Level : kr_level { function = KR_LEVEL_FUNCTION, dispatch = KR_LEVEL_DISPATCH };

using ModeOptions = std::map<std::string, std::string, std::less<>>;

/// Stands between calls and their kernels. While `handle` runs, the mode is off the stack.
class Mode {
 public:
  Mode() = default;
  Mode(const Mode&) = delete;
  Mode& operator=(const Mode&) = delete;
  virtual ~Mode() = default;

  virtual Results handle(Call& call) = 0;
  /// Runs each time the mode is left: the place to flush or report.
  virtual void leave() {}

  // Each is asked once.
  virtual Level level() const { return Level::dispatch; }
  /// If not, threads that share the mode enter `handle` one at a time.
  virtual bool thread_safe() const { return false; }
  /// Whether `proceed` may overwrite an argument that the schema does not mark as written.
  virtual bool allows_in_place() const { return false; }
};

/// Enters a mode on this thread, and leaves it at the end of the scope.
class ModeGuard {
 public:
  /// A plugin's mode: "logging" or "logging:level=function".
  explicit ModeGuard(const std::string& spec, const ModeOptions& options = {});
  /// One that this program implements.
  ModeGuard(const std::string& name, std::unique_ptr<Mode> mode);
  /// One more entry of a live mode, such as another thread's.
  explicit ModeGuard(kr_mode* mode);
  ModeGuard(const ModeGuard&) = delete;
  ModeGuard& operator=(const ModeGuard&) = delete;
  /// A destructor cannot throw, so a failure to leave becomes a warning.
  ~ModeGuard();

  /// Leaves now, and throws if that fails.
  void leave();
  kr_mode* raw() const { return mode_.get(); }

 private:
  struct Release {
    void operator()(kr_mode* mode) const { api().mode_release(mode); }
  };

  void enter(kr_mode* owned);

  std::unique_ptr<kr_mode, Release> mode_;
  bool entered_ = false;
};

namespace detail {
kr_mode_instance instance_of(std::unique_ptr<Mode> mode);
}  // namespace detail

}  // namespace keyrail
