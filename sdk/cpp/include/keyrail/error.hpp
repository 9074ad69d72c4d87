#pragma once

#include <keyrail/api.hpp>
#include <keyrail/text.hpp>

#include <exception>
#include <string>
#include <type_traits>

namespace keyrail {

enum class ErrorKind : kr_error_kind {
  runtime = KR_ERROR_RUNTIME,
  value = KR_ERROR_VALUE,
  type = KR_ERROR_TYPE,
  index = KR_ERROR_INDEX,
  not_found = KR_ERROR_NOT_FOUND,
  unavailable = KR_ERROR_UNAVAILABLE,
  unsupported = KR_ERROR_UNSUPPORTED,
  memory = KR_ERROR_MEMORY,
  io = KR_ERROR_IO,
  format = KR_ERROR_FORMAT,
  device = KR_ERROR_DEVICE,
};

/// The one exception that the SDK throws, beside std::bad_alloc. The dispatcher adds the operator
/// and the plugin, so a message need not name them.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message, std::string plugin = {}, std::string op = {});

  /// The message, after the operator's name if there is one.
  const char* what() const noexcept override { return summary_.c_str(); }
  ErrorKind kind() const { return kind_; }
  const std::string& message() const { return message_; }
  const std::string& plugin() const { return plugin_; }
  const std::string& op() const { return op_; }

 private:
  ErrorKind kind_;
  std::string message_;
  std::string plugin_;
  std::string op_;
  std::string summary_;
};

namespace detail {
[[noreturn]] void throw_error(ErrorKind kind, std::string&& message);
[[noreturn]] void throw_failure(kr_status status);
kr_status report_current_exception() noexcept;
}  // namespace detail

/// Throws an Error whose message is the pieces, joined.
template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const Pieces&... pieces) {
  detail::throw_error(kind, text(pieces...));
}

/// From C to C++: throws unless the status is KR_OK or KR_DECLINED.
inline void check(kr_status status) {
  if (status != KR_OK && status != KR_DECLINED) [[unlikely]] {
    detail::throw_failure(status);
  }
}

/// From C++ to C: runs `body`, which returns nothing or a status, and lets no exception out.
template <class Body>
[[gnu::always_inline]] inline kr_status guarded(Body&& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return KR_OK;
    } else {
      return body();
    }
  } catch (...) {
    return detail::report_current_exception();
  }
}

/// For work that has nobody to throw to, as in a destructor: a failure of `body` is a warning.
template <class Body>
void warn_on_failure(Body&& body) noexcept {
  if (guarded(body) == KR_FAILED) {
    api().warn(api().last_error()->message);
  }
}

/// Gives the pieces, joined, to the host's warning handler.
template <class... Pieces>
void warn(const Pieces&... pieces) {
  api().warn(text(pieces...).c_str());
}

}  // namespace keyrail
