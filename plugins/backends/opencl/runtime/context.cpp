#include "runtime/context.hpp"

namespace keyrail::opencl {
namespace {

Owned<cl_context> create_context(const Hardware& hardware) {
  const std::array<cl_context_properties, 3> properties = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(hardware.platform), 0};
  return create("clCreateContext", clCreateContext, properties.data(), 1, &hardware.id, nullptr,
                nullptr);
}

}  // namespace

Context::Context(const Hardware& hardware)
    : hardware_(hardware),
      handle_(create_context(hardware)),
      pool_(handle_.get(), hardware),
      programs_(handle_.get(), hardware),
      default_stream_(handle_.get(), hardware.id) {}

Context& Context::of(uint32_t index) {
  static std::mutex mutex;
  static auto* const contexts = new std::vector<Context*>(all_hardware().size());
  const std::lock_guard lock(mutex);
  Context*& context = contexts->at(index);
  if (context == nullptr) {
    context = new Context(all_hardware()[index]);
  }
  return *context;
}

Stream& Context::stream(kr_stream handle) {
  return handle == nullptr ? default_stream_ : *reinterpret_cast<Stream*>(handle);
}

kr_stream Context::open_stream() {
  const std::lock_guard lock(mutex_);
  if (closed_.empty()) {
    return reinterpret_cast<kr_stream>(&streams_.emplace_back(handle_.get(), hardware_.id));
  }
  kr_stream handle = closed_.back();
  closed_.pop_back();
  return handle;
}

void Context::close_stream(kr_stream handle) {
  // A fault that nobody waited for must not reach the stream's next user.
  warn_on_failure([&] { stream(handle).wait(); });
  const std::lock_guard lock(mutex_);
  closed_.push_back(handle);
}

}  // namespace keyrail::opencl
