#pragma once

#include <mutex>
#include <shared_mutex>

namespace keyrail::model {

/// A stay in a model's state, which readers share and a writer has to itself. A thread that is
/// inside already goes on, since a mode or a callback may use the model that called it.
class Turn {
 public:
  Turn(std::shared_mutex& mutex, bool writes) : mutex_(mutex), outer_(innermost) {
    const Turn* holder = outer_;
    while (holder != nullptr && &holder->mutex_ != &mutex) {
      holder = holder->outer_;
    }
    if (holder == nullptr && writes) {
      writing_ = std::unique_lock(mutex);
    } else if (holder == nullptr) {
      reading_ = std::shared_lock(mutex);
    }
    innermost = this;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { innermost = outer_; }

 private:
  static constinit inline thread_local const Turn* innermost = nullptr;

  std::shared_mutex& mutex_;
  const Turn* outer_;
  std::unique_lock<std::shared_mutex> writing_;
  std::shared_lock<std::shared_mutex> reading_;
};

}  // namespace keyrail::model
