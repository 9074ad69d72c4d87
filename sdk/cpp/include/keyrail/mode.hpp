#pragma once

#include <keyrail/call.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace keyrail {

enum class Level : kr_level { function = KR_LEVEL_FUNCTION, dispatch = KR_LEVEL_DISPATCH };

using ModeOptions = std::map<std::string, std::string, std::less<>>;

/// Stands between calls and their kernels. While `handle` runs, the mode is off the stack. It is
/// destroyed with its last reference, on whichever thread drops that.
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

/// A mode on its way to the core. Any `std::unique_ptr` to a mode converts to one.
class OwnedMode {
 public:
  template <std::derived_from<Mode> M>
  OwnedMode(std::unique_ptr<M> mode) : mode_(std::move(mode)), handler_(serve<M>) {}

  /// Gives up ownership, once: the instance's `destroy` deletes the mode.
  kr_mode_instance release();

 private:
  // One for each class, so that `handle` can be inlined and its results need not move.
  template <class M>
  static kr_status serve(void* state, const kr_call* raw, const kr_value* args, kr_value* slots) {
    return guarded([&] {
      Call call(raw, args, slots);
      Results results = handle(static_cast<M&>(*static_cast<Mode*>(state)), call);
      if (call.status() == KR_OK) {
        call.set_results(std::move(results));
      }
      return call.status();
    });
  }
  template <class M>
  static Results handle(M& mode, Call& call) {
    constexpr bool is_public = requires { mode.handle(call); };
    return static_cast<std::conditional_t<is_public, M&, Mode&>>(mode).handle(call);
  }

  std::unique_ptr<Mode> mode_;
  kr_function handler_;
};

/// Enters a mode on this thread, and leaves it at the end of the scope.
class ModeGuard {
 public:
  /// A plugin's mode: "logging" or "logging:level=function".
  explicit ModeGuard(const std::string& spec, const ModeOptions& options = {});
  /// One that this program implements.
  ModeGuard(const std::string& name, OwnedMode mode);
  /// One more entry of a live mode, such as another thread's. Adds a reference.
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

}  // namespace keyrail
