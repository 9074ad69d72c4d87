// Errors inside the core, and their way out to C.
#pragma once

#include <keyrail/keyrail.h>

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace keyrail::core {

/// Thrown once the thread's last error is set. It never leaves the core.
struct Failure {};

kr_status fail_with(const kr_error* error) noexcept;
kr_status fail(kr_error_kind kind, const char* message) noexcept;
const kr_error* last_error() noexcept;
/// Fills in whichever of the two the last error lacks.
void blame(std::string_view plugin, std::string_view op) noexcept;

void warn(const char* message) noexcept;
void set_warning_handler(kr_text_visitor handler, void* user) noexcept;

inline void write(std::string& out, std::string_view piece) { out += piece; }
void write(std::string& out, std::integral auto number) { out += std::to_string(number); }
/// As "[2, 3]".
void write(std::string& out, std::span<const int64_t> numbers);
/// As "a, b", or "none".
void write(std::string& out, std::span<const std::string> items);

template <class... Pieces>
std::string join(const Pieces&... pieces) {
  std::string out;
  (write(out, pieces), ...);
  return out;
}

template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void raise(kr_error_kind kind, const Pieces&... pieces) {
  fail(kind, join(pieces...).c_str());
  throw Failure();
}

inline void check(kr_status status) {
  if (status == KR_FAILED) [[unlikely]] {
    throw Failure();
  }
}

/// A pointer that a caller had to give.
template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) [[unlikely]] {
    raise(KR_ERROR_VALUE, what, " is NULL");
  }
  return pointer;
}

kr_status report_exception() noexcept;

/// Runs `body`, which returns nothing or a status, and turns what it throws into a status.
template <class Body>
[[gnu::always_inline]] inline kr_status shielded(Body&& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return KR_OK;
    } else {
      return body();
    }
  } catch (...) {
    return report_exception();
  }
}

}  // namespace keyrail::core
