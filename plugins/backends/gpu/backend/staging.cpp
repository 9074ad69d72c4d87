#include "backend/staging.hpp"

#include <algorithm>
#include <bit>

namespace keyrail::gpu {
namespace {

constexpr uint64_t min_buffer = uint64_t{4} << 10;
// A long copy goes in pieces, so that the host fills or empties one while the device moves another.
constexpr uint64_t max_buffer = uint64_t{2} << 20;
// With this much on its way, the next copy waits for the oldest.
constexpr uint64_t max_running = uint64_t{32} << 20;

std::byte* address(const kr_storage* storage, uint64_t offset) {
  return static_cast<std::byte*>(storage->handle) + offset;
}

}  // namespace

// Releases host storage only after the mutex, since that can run any owner's code.
class Staging::Lock {
 public:
  explicit Lock(std::mutex& mutex) : lock_(mutex) {}
  void release_later(Storage& storage) { released_.push_back(std::move(storage)); }

 private:
  std::vector<Storage> released_;
  std::lock_guard<std::mutex> lock_;
};

void Staging::upload(const kr_copy& copy, runtime::Stream stream) {
  const std::byte* const source = address(copy.source, copy.source_offset);
  Lock lock(mutex_);
  finish_downloads_into(lock, source, copy.nbytes);
  for (uint64_t done = 0; done < copy.nbytes; done += max_buffer) {
    const uint64_t nbytes = std::min(copy.nbytes - done, max_buffer);
    void* const buffer = prepare(lock, nbytes).buffer;
    std::memcpy(buffer, source + done, nbytes);
    runtime::copy(address(copy.target, copy.target_offset + done), buffer, nbytes, stream);
    start(stream);
  }
}

void Staging::download(const kr_copy& copy, runtime::Stream stream) {
  Lock lock(mutex_);
  for (uint64_t done = 0; done < copy.nbytes; done += max_buffer) {
    const uint64_t nbytes = std::min(copy.nbytes - done, max_buffer);
    Transfer& transfer = prepare(lock, nbytes);
    runtime::copy(transfer.buffer, address(copy.source, copy.source_offset + done), nbytes, stream);
    start(stream);
    transfer.owner = Storage::share(copy.target);
    transfer.target = address(copy.target, copy.target_offset + done);
    transfer.nbytes = nbytes;
  }
}

void Staging::settle() {
  Lock lock(mutex_);
  settle(lock);
}

Staging::Transfer& Staging::prepare(Lock& lock, uint64_t nbytes) {
  const uint64_t capacity = std::bit_ceil(std::max(nbytes, min_buffer));
  settle(lock);
  while (running_bytes_ + capacity > max_running) {
    runtime::wait(running_.front().done);
    settle(lock);
  }

  const auto found = std::find_if(idle_.begin(), idle_.end(),
                                  [&](const Transfer& idle) { return idle.capacity == capacity; });
  if (found != idle_.end()) {
    idle_.splice(idle_.begin(), idle_, found);
  } else {
    Transfer transfer;
    transfer.buffer = runtime::allocate_pinned(capacity);
    transfer.capacity = capacity;
    transfer.done = runtime::create_event();
    idle_.push_front(std::move(transfer));
  }
  return idle_.front();
}

void Staging::start(runtime::Stream stream) {
  Transfer& transfer = idle_.front();
  runtime::record(transfer.done, stream);
  transfer.stream = stream;
  running_bytes_ += transfer.capacity;
  running_.splice(running_.end(), idle_, idle_.begin());
}

// The copies of a stream end in order, as two may have one target.
void Staging::settle(Lock& lock) {
  std::vector<runtime::Stream> behind;
  for (auto next = running_.begin(); next != running_.end();) {
    const auto transfer = next++;
    if (std::find(behind.begin(), behind.end(), transfer->stream) != behind.end()) {
      continue;
    }
    if (!runtime::has_happened(transfer->done)) {
      behind.push_back(transfer->stream);
      continue;
    }
    if (transfer->owner) {
      std::memcpy(transfer->target, transfer->buffer, transfer->nbytes);
      lock.release_later(transfer->owner);
    }
    running_bytes_ -= transfer->capacity;
    idle_.splice(idle_.begin(), running_, transfer);
  }
}

// An upload must see what an earlier download is still to write.
void Staging::finish_downloads_into(Lock& lock, const std::byte* begin, uint64_t nbytes) {
  bool waited = false;
  for (const Transfer& transfer : running_) {
    if (transfer.owner && transfer.target < begin + nbytes &&
        begin < transfer.target + transfer.nbytes) {
      runtime::wait(transfer.done);
      waited = true;
    }
  }
  if (waited) {
    settle(lock);
  }
}

}  // namespace keyrail::gpu
