#pragma once

#include <mutex>

namespace keyrail::core {

/// Guards the catalog and all registration. Recursive, since a starting plugin may need others.
class RegistryLock {
 public:
  RegistryLock();

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

}  // namespace keyrail::core
