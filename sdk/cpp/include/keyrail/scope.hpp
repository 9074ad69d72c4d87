// Settings of the calling thread, each for the life of a guard.
#pragma once

#include <keyrail/device.hpp>

#include <cstddef>
#include <optional>

namespace keyrail {

enum class Fallback : kr_fallback {
  warn = KR_FALLBACK_WARN,
  allow = KR_FALLBACK_ALLOW,
  error = KR_FALLBACK_ERROR,
};

/// What is left unset stays as it is.
struct ScopeOptions {
  std::optional<uint32_t> threads = {};
  std::optional<Fallback> fallback = {};
};

/// Replaces this thread's kr_scope with a changed copy.
class Scope {
 public:
  explicit Scope(const ScopeOptions& options = {});
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { api().swap_scope(outer_); }

  /// Borrowed until it is replaced or the scope ends.
  void set_site(const kr_site* site) { scope_.site = site; }
  /// The stream stays the caller's, and must last as long.
  void set_stream(Device device, kr_stream stream) {
    scope_.stream_device = device.raw();
    scope_.stream = stream;
  }

 private:
  static constexpr size_t capacity = KR_MAX_SCOPE_BYTES;

  kr_scope scope_;
  // The rest of an outer scope from a later version, whose settings hold within this one too.
  [[maybe_unused]] std::byte later_fields_[capacity - sizeof(kr_scope)];
  const kr_scope* outer_;
};

/// Turns keys off: see Note [Keys].
class ExcludeKeys {
 public:
  explicit ExcludeKeys(kr_key_set keys) : outer_(api().excluded_keys()) {
    api().set_excluded_keys(outer_ | keys);
  }
  ExcludeKeys(const ExcludeKeys&) = delete;
  ExcludeKeys& operator=(const ExcludeKeys&) = delete;
  ~ExcludeKeys() { api().set_excluded_keys(outer_); }

 private:
  kr_key_set outer_;
};

}  // namespace keyrail
