#include "backend/backend.hpp"

#include "backend/exchange.hpp"
#include "backend/gpu.hpp"

namespace keyrail::gpu {
namespace {

class GpuBackend : public AsyncBackend {
 public:
  uint32_t flags() const override { return KR_BACKEND_POINTERS; }
  uint32_t device_count() const override { return static_cast<uint32_t>(gpus_.size()); }

  DeviceInfo describe(uint32_t index) override {
    return {.description = gpus_[index].properties().description.c_str(),
            .memory_bytes = gpus_[index].properties().memory_bytes};
  }

  void* allocate(uint32_t index, kr_stream stream, uint64_t nbytes) override {
    const Selected gpu(index);
    while (true) {
      try {
        return gpu->allocator().allocate(gpu->stream(stream).native(), nbytes);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::memory || !gpu->ended_loans().settle()) {
          throw;
        }
      }
    }
  }

  // Makes no call to the runtime, which may be gone by the time that the last tensors are.
  void free(uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) noexcept override {
    gpus_[index].allocator().free(gpus_[index].stream(stream).native(), handle, nbytes);
  }

  void copy(uint32_t index, const kr_copy& copy) override {
    const Selected gpu(index);
    runtime::Stream stream = gpu->stream(copy.stream).native();
    if (copy.direction == KR_COPY_FROM_HOST) {
      gpu->staging().upload(copy, stream);
    } else if (copy.direction == KR_COPY_TO_HOST) {
      gpu->staging().download(copy, stream);
    } else {
      runtime::copy(static_cast<std::byte*>(copy.target->handle) + copy.target_offset,
                    static_cast<std::byte*>(copy.source->handle) + copy.source_offset, copy.nbytes,
                    stream);
    }
  }

  void stream_wait(uint32_t index, kr_stream stream) override {
    const Selected gpu(index);
    gpu->wait(gpu->stream(stream));
  }

  kr_stream stream_create(uint32_t index) override { return Selected(index)->open_stream(); }

  void stream_destroy(uint32_t index, kr_stream stream) noexcept override {
    if (stream != nullptr) {
      warn_on_failure([&] { Selected(index)->close_stream(stream); });
    }
  }

  kr_event event_record(uint32_t index, kr_stream stream) override {
    const Selected gpu(index);
    runtime::OwnedEvent event(runtime::create_event());
    runtime::record(event.get(), gpu->stream(stream).native());
    return reinterpret_cast<kr_event>(event.release());
  }

  void event_await(uint32_t index, kr_stream stream, kr_event event) override {
    const Selected gpu(index);
    runtime::await(gpu->stream(stream).native(), reinterpret_cast<runtime::Event>(event));
  }

  void event_destroy(uint32_t /*index*/, kr_event event) noexcept override {
    runtime::destroy_event(reinterpret_cast<runtime::Event>(event));
  }

  const void* extension(std::string_view name) noexcept override {
    return name == KR_DLPACK_EXTENSION ? &dlpack_extension() : nullptr;
  }

 private:
  std::deque<Gpu>& gpus_ = Gpu::all();
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<GpuBackend>(); }

}  // namespace keyrail::gpu
