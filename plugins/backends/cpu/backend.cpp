#include "backend.hpp"

#include "allocator.hpp"
#include "simd/routines.hpp"
#include "threads.hpp"

namespace keyrail::cpu {
namespace {

class CpuBackend : public Backend {
 public:
  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) override {
    return allocate_block(nbytes);
  }

  void free(uint32_t /*index*/, kr_stream /*stream*/, void* handle,
            uint64_t nbytes) noexcept override {
    free_block(handle, nbytes);
  }

  void copy(uint32_t /*index*/, const kr_copy& copy) override {
    std::memcpy(static_cast<std::byte*>(copy.target->handle) + copy.target_offset,
                static_cast<const std::byte*>(copy.source->handle) + copy.source_offset,
                copy.nbytes);
  }

  uint32_t flags() const override { return KR_BACKEND_POINTERS; }

  DeviceInfo describe(uint32_t /*index*/) override {
    return {.description = description_.c_str(), .memory_bytes = physical_memory()};
  }

 private:
  static std::string describe_processors() {
    const int threads = default_thread_count();
    return text(threads, threads == 1 ? " thread" : " threads", ", ", routines().target,
                " vectors");
  }

  std::string description_ = describe_processors();
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace keyrail::cpu
