// The least that a backend can be, and as unforgiving as the ABI allows. Its handles are not
// addresses, and a queued copy runs only when its stream is waited for, so a missing wait gives a
// wrong answer every time.
#pragma once

#include <keyrail/plugin.hpp>

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace kr = keyrail;

inline constexpr std::byte poison{0xab};

using Buffer = std::shared_ptr<std::vector<std::byte>>;

class Queue {
 public:
  void push(std::function<void()> task) { tasks_.push_back(std::move(task)); }
  /// How many tasks were ever pushed.
  uint64_t mark() const { return done_ + tasks_.size(); }
  void run_until(uint64_t mark) {
    while (done_ < mark) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      ++done_;
      task();
    }
  }

 private:
  std::deque<std::function<void()>> tasks_;
  uint64_t done_ = 0;
};

struct Event {
  std::shared_ptr<Queue> queue;
  uint64_t mark;
};

// One end of a copy, kept alive until the copy has run.
struct End {
  kr::Storage host;
  Buffer buffer;

  std::byte* data() const { return host ? static_cast<std::byte*>(host.handle()) : buffer->data(); }
};

class Deferred : public kr::AsyncBackend {
 public:
  uint32_t device_count() const override { return 2; }

  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) override {
    if (nbytes > uint64_t{1} << 32) {
      kr::fail(kr::ErrorKind::memory, "there is no room for ", nbytes, " bytes");
    }
    const std::lock_guard lock(mutex_);
    auto* const handle = new_handle<void*>();
    buffers_[handle] = std::make_shared<std::vector<std::byte>>(nbytes, poison);
    return handle;
  }

  void free(uint32_t /*index*/, kr_stream /*stream*/, void* handle,
            uint64_t /*nbytes*/) noexcept override {
    const std::lock_guard lock(mutex_);
    buffers_.erase(handle);
  }

  void copy(uint32_t index, const kr_copy& copy) override {
    const std::lock_guard lock(mutex_);
    const End target = end_of(copy.target, copy.direction == KR_COPY_TO_HOST);
    const End source = end_of(copy.source, copy.direction == KR_COPY_FROM_HOST);
    if (target.host) {
      // The host's allocator may have left the right answer here from an earlier copy.
      std::fill_n(target.data() + copy.target_offset, copy.nbytes, poison);
    }
    queue_of(index, copy.stream)->push([target, source, copy] {
      std::memcpy(target.data() + copy.target_offset, source.data() + copy.source_offset,
                  copy.nbytes);
    });
  }

  void stream_wait(uint32_t index, kr_stream stream) override {
    const std::lock_guard lock(mutex_);
    Queue& queue = *queue_of(index, stream);
    queue.run_until(queue.mark());
  }

  kr_stream stream_create(uint32_t /*index*/) override {
    const std::lock_guard lock(mutex_);
    return new_handle<kr_stream>();
  }

  void stream_destroy(uint32_t index, kr_stream stream) noexcept override {
    stream_wait(index, stream);
    const std::lock_guard lock(mutex_);
    queues_.erase({index, stream});
  }

  kr_event event_record(uint32_t index, kr_stream stream) override {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Queue> queue = queue_of(index, stream);
    auto* const event = new_handle<kr_event>();
    events_[event] = {queue, queue->mark()};
    return event;
  }

  void event_await(uint32_t index, kr_stream stream, kr_event event) override {
    const std::lock_guard lock(mutex_);
    queue_of(index, stream)->push([awaited = events_.at(event)] {
      awaited.queue->run_until(awaited.mark);
    });
  }

  void event_destroy(uint32_t /*index*/, kr_event event) noexcept override {
    const std::lock_guard lock(mutex_);
    events_.erase(event);
  }

 private:
  // In the kernel's half of the address space, so that using one as a pointer faults.
  template <class Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(~uintptr_t{0} - ++handle_count_);
  }

  End end_of(kr_storage* storage, bool is_host) const {
    return is_host ? End{kr::Storage::share(storage), nullptr}
                   : End{{}, buffers_.at(storage->handle)};
  }

  std::shared_ptr<Queue> queue_of(uint32_t index, kr_stream stream) {
    std::shared_ptr<Queue>& queue = queues_[{index, stream}];
    if (queue == nullptr) {
      queue = std::make_shared<Queue>();
    }
    return queue;
  }

  std::mutex mutex_;
  uintptr_t handle_count_ = 0;
  std::map<void*, Buffer> buffers_;
  std::map<std::pair<uint32_t, kr_stream>, std::shared_ptr<Queue>> queues_;
  std::map<kr_event, Event> events_;
};
