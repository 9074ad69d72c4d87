#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace keyrail::model {

/// How many forks lie between the process that loaded this library and this one.
uint32_t fork_depth();

/// A mutex of which each process has its own, for one that is held while operators are called. A
/// fork cannot wait for its holder, who may be in a mode's handler, and the child has no such
/// thread.
template <class Mutex>
class ProcessMutex {
 public:
  ProcessMutex() = default;
  ProcessMutex(const ProcessMutex&) = delete;
  ProcessMutex& operator=(const ProcessMutex&) = delete;

  Mutex& get() {
    Link* link = &first_;
    while (link->depth != fork_depth()) {
      link = &link->following();
    }
    return link->mutex;
  }

 private:
  // The parent's mutex stays, since the thread that forked may have to unlock it.
  struct Link {
    ~Link() { delete next.load(); }

    Link& following() {
      if (Link* none = nullptr; next.load() == none) {
        auto made = std::make_unique<Link>();
        if (next.compare_exchange_strong(none, made.get())) {
          return *made.release();
        }
      }
      return *next.load();
    }

    Mutex mutex;
    uint32_t depth = fork_depth();
    std::atomic<Link*> next = nullptr;
  };

  Link first_;
};

}  // namespace keyrail::model
