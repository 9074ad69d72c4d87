#include <keyrail/error.hpp>

#include <new>
#include <utility>

namespace keyrail {

Error::Error(ErrorKind kind, std::string message, std::string plugin, std::string op)
    : kind_(kind),
      message_(std::move(message)),
      plugin_(std::move(plugin)),
      op_(std::move(op)),
      summary_(op_.empty() ? message_ : op_ + ": " + message_) {}

namespace detail {

void throw_error(ErrorKind kind, std::string&& message) { throw Error(kind, std::move(message)); }

void throw_failure(kr_status status) {
  if (status != KR_FAILED) {
    fail(ErrorKind::runtime, "a function returned ", status, ", which is no known status");
  }
  const kr_error& error = *api().last_error();
  throw Error(static_cast<ErrorKind>(error.kind), error.message, error.plugin, error.op);
}

kr_status report_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    const kr_error raw{sizeof(kr_error), static_cast<kr_error_kind>(error.kind()),
                       error.message().c_str(), error.plugin().c_str(), error.op().c_str()};
    return api().fail_with(&raw);
  } catch (const std::bad_alloc&) {
    return api().fail(KR_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return api().fail(KR_ERROR_RUNTIME, error.what());
  } catch (...) {
    return api().fail(KR_ERROR_RUNTIME, "an exception of an unknown type was thrown");
  }
}

}  // namespace detail

}  // namespace keyrail
