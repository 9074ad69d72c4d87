// Modes as values, and all the ways to enter them. <keyrail/modes.h> has the details of each.
#pragma once

#include <keyrail/modes.h>
#include <keyrail/mode.hpp>
#include <keyrail/subclass.hpp>

#include <utility>
#include <vector>

namespace keyrail {

/// The C table under this header.
const kr_modes_api& modes_api();

/// A counted reference to a mode, entered or not. A default one is empty, and stands for no mode.
class ModeRef {
 public:
  ModeRef() = default;
  /// A new instance of a plugin's mode: "logging" or "logging:level=function".
  explicit ModeRef(const std::string& spec, const ModeOptions& options = {});
  /// One that this program implements.
  ModeRef(const std::string& name, OwnedMode mode);
  ModeRef(const ModeRef& other) : ModeRef(share(other.raw_)) {}
  ModeRef(ModeRef&& other) noexcept : raw_(other.release()) {}
  ModeRef& operator=(ModeRef other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~ModeRef() { api().mode_release(raw_); }

  /// A subclass's handler as a mode, which sees calls on plain tensors too.
  static ModeRef of_type(TensorType type, Level level);
  /// Adds a reference.
  static ModeRef share(kr_mode* raw);
  kr_mode* raw() const { return raw_; }
  /// Gives up the reference.
  kr_mode* release() { return std::exchange(raw_, nullptr); }

  explicit operator bool() const { return raw_ != nullptr; }
  std::string_view name() const { return api().mode_name(raw_); }
  bool was_entered() const { return modes_api().was_entered(raw_) != 0; }
  /// The modes that were active when it was pushed, last entered first.
  std::vector<ModeRef> ancestors() const;
  /// The first of those, if any.
  ModeRef inner() const;

  friend bool operator==(const ModeRef& left, const ModeRef& right) = default;

 private:
  kr_mode* raw_ = nullptr;
};

/// Puts this thread's modes back at the end of its scope.
class [[nodiscard]] ModeScope {
 public:
  /// Takes over a scope that this thread has entered.
  explicit ModeScope(kr_mode_scope raw) : raw_(raw) {}
  ModeScope(const ModeScope&) = delete;
  ModeScope& operator=(const ModeScope&) = delete;
  /// A destructor cannot throw, so a failure to leave becomes a warning.
  ~ModeScope();

  /// Leaves now, and throws if that fails.
  void leave();

 private:
  kr_status try_to_leave();

  kr_mode_scope raw_;
};

/// What this thread has entered, last first.
std::vector<ModeRef> mode_stack(Level level);
/// Empty if there is none.
ModeRef current_mode(Level level);

/// Enters a mode over the current one.
[[nodiscard]] ModeGuard push_mode(const ModeRef& mode);

struct EnableOptions {
  /// The current mode, whose place is to be taken.
  ModeRef replace = {};
  bool ignore_preexisting = false;
};

/// Makes a mode the only one of its level. An empty one clears the level of `options.replace`.
ModeScope enable_mode(const ModeRef& mode, const EnableOptions& options = {});
/// Enters a mode again, over its ancestors.
ModeScope restore_mode(const ModeRef& mode);

/// The one that has all the others as ancestors. Empty ones are skipped.
ModeRef find_outermost_mode(List<ModeRef> modes);
bool all_same_mode(List<ModeRef> modes);
/// Whether each is `current` or one of its ancestors.
bool all_same_mode_scope(List<ModeRef> modes, const ModeRef& current);

/// This thread's modes, switches and keys, for a worker to enter. Copies share it, and any
/// number of threads may be in it at once.
class ModeSnapshot {
 public:
  ModeSnapshot();

  ModeScope enter() const;
  const kr_snapshot* raw() const { return raw_.get(); }

 private:
  std::shared_ptr<kr_snapshot> raw_;
};

}  // namespace keyrail
