#include "usage.hpp"

#include <malloc.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

// Null unless a sanitizer has replaced the allocator.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] size_t
__sanitizer_get_current_allocated_bytes();

namespace {

const bool is_sanitized = __sanitizer_get_current_allocated_bytes != nullptr;

// A sanitizer holds on to freed memory, so what it maps says nothing of the program.
int64_t unless_sanitized(int64_t tolerance) { return is_sanitized ? INT64_MAX : tolerance; }

int64_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

int64_t resident_kib() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmRSS:") {
  }
  status >> word;
  return std::stoll(word);
}

int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(is_sanitized ? __sanitizer_get_current_allocated_bytes()
                                           : heap.uordblks + heap.hblkhd);
}

int64_t mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

int64_t threads() { return entries_in("/proc/self/task"); }

}  // namespace

// One of them is the listing's own.
int64_t open_descriptors() { return entries_in("/proc/self/fd") - 1; }

// The heap counts as live the few freed blocks of each size that `malloc` keeps for the thread.
const std::array<Resource, 5> resources = {{{"resident KiB", resident_kib, unless_sanitized(2048)},
                                            {"heap bytes", heap_bytes, 64 << 10},
                                            {"mappings", mappings, unless_sanitized(2)},
                                            {"threads", threads, 0},
                                            {"descriptors", open_descriptors, 0}}};
