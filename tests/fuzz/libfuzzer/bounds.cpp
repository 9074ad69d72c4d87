#include "bounds.hpp"

#include "target.hpp"

#include <malloc.h>
#include <sanitizer/lsan_interface.h>
#include <sys/time.h>
#include <unistd.h>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <new>

namespace keyrail::fuzz {
namespace {

// libFuzzer's own timeout goes by the clock, so on a busy machine it finds hangs that are none.
constexpr time_t max_processor_seconds = 5;
constexpr size_t max_parser_block = size_t{64} << 20;
constexpr size_t max_model_block = size_t{1} << 20;

bool is_bounded = false;

void set_timer(time_t seconds) {
  const itimerval timer{{}, {seconds, 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void report_hang(int /*signal*/) {
  constexpr std::string_view message = "FINDING: the input takes too long\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  std::abort();
}

bool may_allocate(size_t size) {
  if (is_bounded && !is_model_running && size > max_parser_block) {
    report_finding("a parser asks for a huge block");
  }
  return !is_bounded || !is_model_running || size <= max_model_block;
}

}  // namespace

Bounds::Bounds() {
  [[maybe_unused]] static const auto earlier = std::signal(SIGPROF, report_hang);
  set_timer(max_processor_seconds);
  is_bounded = true;
}

Bounds::~Bounds() {
  is_bounded = false;
  set_timer(0);
}

}  // namespace keyrail::fuzz

// AddressSanitizer's own `new` ends the process where this one throws. It still sees each block.
#pragma GCC visibility push(default)

void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  void* block = keyrail::fuzz::may_allocate(size) ? std::malloc(size) : nullptr;
  // A script can put a list into itself. As in TorchScript, nothing ever frees that.
  if (keyrail::fuzz::is_model_running && block != nullptr) {
    __lsan_ignore_object(block);
  }
  return block;
}

void* operator new(size_t size) {
  void* block = operator new(size, std::nothrow);
  return block != nullptr ? block : throw std::bad_alloc();
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }

// The cpu plugin takes its tensors from this.
extern "C" int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  *block = keyrail::fuzz::may_allocate(size) ? memalign(alignment, size) : nullptr;
  return *block != nullptr ? 0 : ENOMEM;
}

#pragma GCC visibility pop
