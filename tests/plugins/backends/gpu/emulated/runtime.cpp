// Two small devices. Work runs only when something waits for it, so a wait that is missing gives a
// wrong answer. Fresh memory is full of NaNs.
#include "platform/runtime.hpp"

#include <keyrail/error.hpp>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "block.hpp"

namespace keyrail::gpu::runtime {

struct StreamHandle {
  int device;
  std::deque<std::function<void()>> waiting = {};
  uint64_t done = 0;
};

/// It happens when its stream has done this much.
struct EventHandle {
  Stream stream = nullptr;
  uint64_t position = 0;
};

namespace {

constexpr uint64_t capacity = uint64_t{256} << 20;
constexpr std::align_val_t alignment{256};

struct Machine {
  std::mutex mutex;
  std::deque<StreamHandle> streams;
  /// The size of each allocation of each device.
  std::map<int, std::map<void*, uint64_t>> sizes;
  std::map<int, uint64_t> used;
  /// By device and number.
  std::map<std::pair<int, int64_t>, Stream> default_streams;
};

Machine& machine = *new Machine();
thread_local int selected = 0;

void catch_up(const EventHandle& event) {
  for (Stream stream = event.stream; stream != nullptr && stream->done < event.position;) {
    const std::function<void()> work = std::move(stream->waiting.front());
    stream->waiting.pop_front();
    ++stream->done;
    work();
  }
}

EventHandle end_of(Stream stream) { return {stream, stream->done + stream->waiting.size()}; }

void enqueue(Stream stream, std::function<void()> work) {
  if (stream->device != selected) {
    fail(ErrorKind::device, "the stream is of device ", stream->device, ", but ", selected,
         " is selected");
  }
  const std::lock_guard lock(machine.mutex);
  stream->waiting.push_back(std::move(work));
}

void* poisoned(uint64_t nbytes) {
  return std::memset(operator new(nbytes, alignment), 0xff, nbytes);
}

}  // namespace

// With so few processors, small inputs take the paths that large ones do on a GPU.
std::vector<Properties> find_devices() {
  if (std::getenv("KEYRAIL_TEST_NO_DRIVER") != nullptr) {
    fail(ErrorKind::unavailable, "no emulated driver was found");
  }
  return {2,
          {text("an emulated GPU with warps of ", EMULATED_WARP_SIZE), capacity, 2,
           EMULATED_WARP_SIZE}};
}

DlpackType dlpack_type() { return EMULATED_WARP_SIZE == 32 ? DlpackType::cuda : DlpackType::rocm; }

int selected_device() { return selected; }
void select_device(int index) { selected = index; }

void* allocate(uint64_t nbytes) {
  const std::lock_guard lock(machine.mutex);
  if (nbytes > capacity - machine.used[selected]) {
    return nullptr;
  }
  machine.used[selected] += nbytes;
  return machine.sizes[selected].emplace(poisoned(nbytes), nbytes).first->first;
}

void wait_for_device() {
  const std::lock_guard lock(machine.mutex);
  for (StreamHandle& stream : machine.streams) {
    if (stream.device == selected) {
      catch_up(end_of(&stream));
    }
  }
}

void free(void* memory) {
  wait_for_device();
  const std::lock_guard lock(machine.mutex);
  machine.used[selected] -= machine.sizes[selected].at(memory);
  machine.sizes[selected].erase(memory);
  operator delete(memory, alignment);
}

void* allocate_pinned(uint64_t nbytes) { return poisoned(nbytes); }

Stream create_stream() {
  const std::lock_guard lock(machine.mutex);
  return &machine.streams.emplace_back(StreamHandle{selected});
}

Stream foreign_stream(int64_t number) {
  if (number > 2) {
    return reinterpret_cast<Stream>(number);
  }
  const std::lock_guard lock(machine.mutex);
  Stream& stream = machine.default_streams[{selected, number}];
  if (stream == nullptr) {
    stream = &machine.streams.emplace_back(StreamHandle{selected});
  }
  return stream;
}

void wait(Stream stream) {
  const std::lock_guard lock(machine.mutex);
  catch_up(end_of(stream));
}

Event create_event() { return new EventHandle(); }
void destroy_event(Event event) noexcept { delete event; }

void record(Event event, Stream stream) {
  const std::lock_guard lock(machine.mutex);
  *event = end_of(stream);
}

void await(Stream stream, Event event) {
  enqueue(stream, [recorded = *event] { catch_up(recorded); });
}

bool has_happened(Event event) {
  const std::lock_guard lock(machine.mutex);
  return event->stream == nullptr || event->stream->done >= event->position;
}

void wait(Event event) {
  const std::lock_guard lock(machine.mutex);
  catch_up(*event);
}

void copy(void* target, const void* source, uint64_t nbytes, Stream stream) {
  enqueue(stream, [=] { std::memcpy(target, source, nbytes); });
}

void clear(void* target, uint64_t nbytes, Stream stream) {
  enqueue(stream, [=] { std::memset(target, 0, nbytes); });
}

void launch(const void* kernel, Grid grid, std::span<const std::byte> args, Stream stream) {
  enqueue(stream, [=, kept = std::vector(args.begin(), args.end())] {
    emulated::run(kernel, grid, kept.data(), EMULATED_WARP_SIZE);
  });
}

}  // namespace keyrail::gpu::runtime
