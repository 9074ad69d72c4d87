#include "memory.hpp"

#include <algorithm>

namespace keyrail::profiler {

// Hangs on a storage. It keeps the Memory alive, and so keeps its address from being used again.
class Memory::Claim {
 public:
  explicit Claim(std::shared_ptr<Memory> memory, Device device)
      : memory_(std::move(memory)), device_(device) {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    const std::lock_guard lock(memory_->mutex_);
    memory_->on(device_).live -= nbytes_;
  }

  void count(const kr_storage& storage) {
    const std::lock_guard lock(memory_->mutex_);
    DeviceMemory& usage = memory_->on(device_);
    if ((storage.flags & KR_STORAGE_CONSTANT) != 0) {
      usage.weights += storage.nbytes;
    } else {
      nbytes_ = storage.nbytes;
      usage.live += nbytes_;
      usage.peak = std::max(usage.peak, usage.live);
    }
  }

 private:
  std::shared_ptr<Memory> memory_;
  Device device_;
  uint64_t nbytes_ = 0;
};

void Memory::follow(const Tensor& tensor) {
  kr_storage* storage = tensor.raw()->storage;
  if (storage == nullptr || api().storage_attach(storage, this, nullptr, nullptr) != nullptr) {
    return;
  }
  auto* claim = new Claim(shared_from_this(), tensor.device());
  const kr_deleter release = [](void* data) { delete static_cast<Claim*>(data); };
  // Another thread may have come first.
  if (api().storage_attach(storage, this, claim, release) == claim) {
    claim->count(*storage);
  }
}

std::vector<DeviceMemory> Memory::by_device() const {
  const std::lock_guard lock(mutex_);
  return devices_;
}

uint64_t Memory::live_on(Device device) {
  const std::lock_guard lock(mutex_);
  return on(device).live;
}

DeviceMemory& Memory::on(Device device) {
  const auto found = std::find_if(devices_.begin(), devices_.end(),
                                  [&](const DeviceMemory& one) { return one.device == device; });
  return found != devices_.end() ? *found : devices_.emplace_back(DeviceMemory{device});
}

}  // namespace keyrail::profiler
