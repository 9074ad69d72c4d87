#include "failure.hpp"

#include <cstdio>
#include <mutex>
#include <new>

#include "sized.hpp"
#include "thread_state.hpp"

namespace keyrail::core {
namespace {

constexpr kr_error no_error{sizeof(kr_error), KR_ERROR_RUNTIME, "", "", ""};
constexpr kr_error out_of_memory{sizeof(kr_error), KR_ERROR_MEMORY, "out of memory", "", ""};

const char* or_empty(const char* text) { return text != nullptr ? text : ""; }

void publish(StoredError& stored, kr_error_kind kind) {
  stored.view = {sizeof(kr_error), kind, stored.message.c_str(), stored.plugin.c_str(),
                 stored.op.c_str()};
  this_thread.last_error = &stored.view;
}

void print_warning(void* /*user*/, const char* message) {
  std::fputs("keyrail: warning: ", stderr);
  // A warning may quote a file name or a manifest, which must not steer the terminal.
  for (const char c : std::string_view(message)) {
    const bool control = (c >= 0 && c < ' ' && c != '\n') || c == '\x7f';
    std::fputc(control ? '?' : c, stderr);
  }
  std::fputc('\n', stderr);
}

std::recursive_mutex warning_mutex;
kr_text_visitor warning_handler = print_warning;
void* warning_user = nullptr;

}  // namespace

kr_status fail_with(const kr_error* error) noexcept {
  ThreadState& thread = this_thread;
  ++thread.failures;
  try {
    // Copied before anything is overwritten, since `error` may be the last error itself.
    const kr_error given = error != nullptr ? read_sized(*error) : no_error;
    StoredError copy{or_empty(given.message), or_empty(given.plugin), or_empty(given.op), {}};
    if (thread.stored_error == nullptr) {
      clean_up_at_thread_exit();
      thread.stored_error = new StoredError();
    }
    *thread.stored_error = std::move(copy);
    publish(*thread.stored_error, given.kind);
  } catch (const std::bad_alloc&) {
    thread.last_error = &out_of_memory;
  }
  return KR_FAILED;
}

kr_status fail(kr_error_kind kind, const char* message) noexcept {
  const kr_error error{sizeof(kr_error), kind, message, nullptr, nullptr};
  return fail_with(&error);
}

const kr_error* last_error() noexcept {
  return this_thread.last_error != nullptr ? this_thread.last_error : &no_error;
}

void blame(std::string_view plugin, std::string_view op) noexcept {
  StoredError* stored = this_thread.stored_error;
  if (stored == nullptr || this_thread.last_error != &stored->view) {
    return;
  }
  try {
    // An error that names an operator came from further in, where its plugin was settled too.
    if (stored->op.empty()) {
      stored->plugin = stored->plugin.empty() ? plugin : stored->plugin;
      stored->op = op;
    }
    publish(*stored, stored->view.kind);
  } catch (const std::bad_alloc&) {
    this_thread.last_error = &out_of_memory;
  }
}

void warn(const char* message) noexcept {
  const std::lock_guard lock(warning_mutex);
  warning_handler(warning_user, or_empty(message));
}

void set_warning_handler(kr_text_visitor handler, void* user) noexcept {
  const std::lock_guard lock(warning_mutex);
  warning_handler = handler != nullptr ? handler : print_warning;
  warning_user = user;
}

void write(std::string& out, std::span<const int64_t> numbers) {
  out += '[';
  for (size_t i = 0; i < numbers.size(); ++i) {
    out += join(i > 0 ? ", " : "", numbers[i]);
  }
  out += ']';
}

void write(std::string& out, std::span<const std::string> items) {
  for (size_t i = 0; i < items.size(); ++i) {
    out += join(i > 0 ? ", " : "", items[i]);
  }
  out += items.empty() ? "none" : "";
}

kr_status report_exception() noexcept {
  try {
    throw;
  } catch (const Failure&) {
    return KR_FAILED;
  } catch (const std::bad_alloc&) {
    return fail_with(&out_of_memory);
  } catch (const std::exception& error) {
    return fail(KR_ERROR_RUNTIME, error.what());
  } catch (...) {
    return fail(KR_ERROR_RUNTIME, "a plugin threw an exception of an unknown type");
  }
}

}  // namespace keyrail::core
