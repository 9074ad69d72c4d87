// Counts the calls that can stall a thread. A program that links stalls.cpp, and exports its
// symbols, stands between all of its libraries and the C library's functions.
#pragma once

#include <cstdint>
#include <functional>

struct Stalls {
  /// Of malloc and its kin, and of mmap.
  uint64_t allocations = 0;
  /// Of mutexes and of readers' and writers' locks.
  uint64_t locks = 0;
};

/// Those of the calling thread.
Stalls stalls_in(const std::function<void()>& body);
