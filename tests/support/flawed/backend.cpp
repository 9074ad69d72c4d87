#include <deque>
#include <map>
#include <mutex>

#include "flawed.hpp"

namespace {

struct Queue {
  std::deque<std::function<void()>> tasks;
  uint64_t done = 0;

  uint64_t mark() const { return done + tasks.size(); }
  void run_until(uint64_t mark) {
    while (done < mark) {
      const std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      ++done;
      task();
    }
  }
};

struct Event {
  Queue* queue;
  uint64_t mark;
};

// Never destroyed: tasks hold tensors, which may outlive main().
auto& mutex = *new std::recursive_mutex();
auto& queues = *new std::map<kr_stream, Queue>();

std::byte* address(const kr_storage* storage, uint64_t offset) {
  return static_cast<std::byte*>(storage->handle) + offset;
}

class Flawed : public kr::AsyncBackend {
 public:
  uint32_t flags() const override { return KR_BACKEND_POINTERS; }

  // There is room for the kernel that overruns, so that it harms nothing.
  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) override {
    constexpr uint64_t slack = 4096;
    if (nbytes > uint64_t{1} << 32) {
      kr::fail(kr::ErrorKind::memory, "there is no room for ", nbytes, " bytes");
    }
    return std::memset(operator new(nbytes + slack), 0xab, nbytes + slack);
  }

  void free(uint32_t /*index*/, kr_stream stream, void* handle, uint64_t nbytes) noexcept override {
    const std::lock_guard lock(mutex);
    if (auto& tasks = queues[stream].tasks; has_flaw("frees too early") && !tasks.empty()) {
      tasks.insert(tasks.end() - 1, [=] { std::memset(handle, 0, nbytes); });
    }
    enqueue(stream, [handle] { operator delete(handle); });
  }

  void copy(uint32_t /*index*/, const kr_copy& copy) override {
    const bool from_host = copy.direction == KR_COPY_FROM_HOST;
    kr::Storage held;
    if (copy.direction != KR_COPY_WITHIN) {
      held = kr::Storage::share(from_host ? copy.source : copy.target);
    }
    if (from_host && has_flaw("lets the host's memory go")) {
      held = {};
    }
    const uint64_t offset = has_flaw("copies from the start") ? 0 : copy.source_offset;
    enqueue(copy.stream, [held, to = address(copy.target, copy.target_offset),
                          from = address(copy.source, offset),
                          count = copy.nbytes] { std::memmove(to, from, count); });
  }

  void stream_wait(uint32_t /*index*/, kr_stream stream) override {
    const std::lock_guard lock(mutex);
    Queue& queue = queues[stream];
    queue.run_until(
        stream != nullptr && has_flaw("waits only for the default stream") ? 0 : queue.mark());
  }

  kr_stream stream_create(uint32_t /*index*/) override {
    const std::lock_guard lock(mutex);
    return reinterpret_cast<kr_stream>(++streams_);
  }

  void stream_destroy(uint32_t index, kr_stream stream) noexcept override {
    stream_wait(index, stream);
  }

  kr_event event_record(uint32_t /*index*/, kr_stream stream) override {
    const std::lock_guard lock(mutex);
    return reinterpret_cast<kr_event>(new Event{&queues[stream], queues[stream].mark()});
  }

  void event_await(uint32_t /*index*/, kr_stream stream, kr_event event) override {
    if (!has_flaw("ignores events")) {
      enqueue(stream, [awaited = *reinterpret_cast<Event*>(event)] {
        awaited.queue->run_until(awaited.mark);
      });
    }
  }

  void event_destroy(uint32_t /*index*/, kr_event event) noexcept override {
    delete reinterpret_cast<Event*>(event);
  }

 private:
  uintptr_t streams_ = 0;
};

}  // namespace

void enqueue(kr_stream stream, std::function<void()> task) {
  const std::lock_guard lock(mutex);
  queues[stream].tasks.push_back(std::move(task));
}

KEYRAIL_PLUGIN(plugin) {
  if (has_flaw("crashes while starting")) {
    std::abort();
  }
  plugin.add_backend("flawed", std::make_unique<Flawed>());
  add_kernels(plugin);
}
