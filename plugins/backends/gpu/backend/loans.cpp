#include "backend/loans.hpp"

#include "platform/runtime.hpp"

namespace keyrail::gpu {

void EndedLoans::add(uint64_t nbytes, kr_deleter release, void* owner) {
  std::unique_lock lock(mutex_);
  loans_.emplace_back(release, owner);
  bytes_ += nbytes;
  if (bytes_ > max_bytes_ || loans_.size() >= max_count) {
    lock.unlock();
    settle();
  }
}

// Releases them outside the mutex, since that runs another library's code, which may end more.
bool EndedLoans::settle() {
  decltype(loans_) due;
  {
    const std::lock_guard lock(mutex_);
    due.swap(loans_);
    bytes_ = 0;
  }
  if (due.empty()) {
    return false;
  }
  runtime::wait_for_device();
  for (const auto& [release, owner] : due) {
    release(owner);
  }
  return true;
}

}  // namespace keyrail::gpu
