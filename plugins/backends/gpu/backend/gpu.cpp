#include "backend/gpu.hpp"

namespace keyrail::gpu {

std::deque<Gpu>& Gpu::all() {
  static auto* const gpus = [] {
    std::vector<runtime::Properties> found = runtime::find_devices();
    return new std::deque<Gpu>(found.begin(), found.end());
  }();
  return *gpus;
}

Stream& Gpu::stream(kr_stream handle) {
  if (handle == nullptr) {
    handle = default_.load(std::memory_order_acquire);
  }
  if (handle == nullptr) [[unlikely]] {
    const std::lock_guard lock(mutex_);
    if (default_ == nullptr) {
      default_ = reinterpret_cast<kr_stream>(&streams_.emplace_back());
    }
    handle = default_;
  }
  return *reinterpret_cast<Stream*>(handle);
}

kr_stream Gpu::open_stream() {
  const std::lock_guard lock(mutex_);
  if (closed_.empty()) {
    return reinterpret_cast<kr_stream>(&streams_.emplace_back());
  }
  kr_stream handle = closed_.back();
  closed_.pop_back();
  return handle;
}

void Gpu::close_stream(kr_stream handle) {
  runtime::wait(stream(handle).native());
  staging_.settle();
  stream(handle).forget_fault();
  const std::lock_guard lock(mutex_);
  closed_.push_back(handle);
}

void Gpu::wait(Stream& stream) {
  runtime::wait(stream.native());
  staging_.settle();
  stream.throw_fault();
}

Selected::Selected(uint32_t index) : gpu_(Gpu::all()[index]) {
  if (Gpu::all().size() == 1) {
    return;
  }
  if (const int before = runtime::selected_device(); before != static_cast<int>(index)) {
    runtime::select_device(static_cast<int>(index));
    before_ = before;
  }
}

Selected::~Selected() {
  if (before_ >= 0) {
    warn_on_failure([&] { runtime::select_device(before_); });
  }
}

}  // namespace keyrail::gpu
