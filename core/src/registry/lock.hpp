#pragma once

#include <cstdint>
#include <mutex>

namespace keyrail::core {

/// Guards the catalog and all registration. Recursive, since a starting plugin may need others.
class RegistryLock {
 public:
  RegistryLock();

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

/// How many forks lie between the process that loaded the core and this one.
uint32_t fork_depth();

}  // namespace keyrail::core
