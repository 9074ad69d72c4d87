#include "runtime/backend.hpp"

#include "runtime/context.hpp"

namespace keyrail::opencl {
namespace {

Stream& stream_of(uint32_t index, kr_stream stream) { return Context::of(index).stream(stream); }

class OpenClBackend : public AsyncBackend {
 public:
  uint32_t device_count() const override { return static_cast<uint32_t>(devices_.size()); }

  DeviceInfo describe(uint32_t index) override {
    return {.description = devices_[index].description.c_str(),
            .memory_bytes = devices_[index].memory_bytes};
  }

  void* allocate(uint32_t index, kr_stream stream, uint64_t nbytes) override {
    return Context::of(index).pool().allocate(stream_of(index, stream).queue(), nbytes);
  }

  void free(uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) noexcept override {
    warn_on_failure([&] {
      Context::of(index).pool().free(stream_of(index, stream).queue(), static_cast<cl_mem>(handle),
                                     nbytes);
    });
  }

  void copy(uint32_t index, const kr_copy& copy) override {
    stream_of(index, copy.stream).copy(copy);
  }

  void stream_wait(uint32_t index, kr_stream stream) override { stream_of(index, stream).wait(); }

  kr_stream stream_create(uint32_t index) override { return Context::of(index).open_stream(); }

  void stream_destroy(uint32_t index, kr_stream stream) noexcept override {
    warn_on_failure([&] { Context::of(index).close_stream(stream); });
  }

  kr_event event_record(uint32_t index, kr_stream stream) override {
    return reinterpret_cast<kr_event>(stream_of(index, stream).record().release());
  }

  void event_await(uint32_t index, kr_stream stream, kr_event event) override {
    stream_of(index, stream).await(reinterpret_cast<cl_event>(event));
  }

  void event_destroy(uint32_t /*index*/, kr_event event) noexcept override {
    Release()(reinterpret_cast<cl_event>(event));
  }

 private:
  const std::vector<Hardware>& devices_ = all_hardware();
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<OpenClBackend>(); }

}  // namespace keyrail::opencl
