// The device "acme". Its memory is the C library's for now: put your driver's calls in its place.
// Any of these functions may be called from several threads at once, and throws to fail.
#include <keyrail/loop.hpp>
#include <keyrail/plugin.hpp>

#include <cstdlib>
#include <cstring>

namespace kr = keyrail;

namespace {

// With allocate, free and copy, every model runs: what has no kernel runs on the host.
class Memory : public kr::Backend {
 public:
  // A handle is any value that names the buffer to you. It need not be an address.
  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) override {
    void* handle = std::malloc(nbytes);
    if (handle == nullptr) {
      kr::fail(kr::ErrorKind::memory, "acme has no room for ", nbytes, " bytes");
    }
    return handle;
  }

  void free(uint32_t /*index*/, kr_stream /*stream*/, void* handle,
            uint64_t /*nbytes*/) noexcept override {
    std::free(handle);
  }

  // `range.direction` says which end, if either, is the host's. There a handle is an address.
  void copy(uint32_t /*index*/, const kr_copy& range) override {
    std::memcpy(static_cast<char*>(range.target->handle) + range.target_offset,
                static_cast<char*>(range.source->handle) + range.source_offset, range.nbytes);
  }

  kr::DeviceInfo describe(uint32_t /*index*/) override {
    return {.description = "The acme device"};
  }
};

// A kernel takes its results, which are allocated, and then its arguments, which are checked. They
// may have any offset and strides. This one also serves relu_, for which `out` is `self`.
void relu(const kr::Tensor& out, const kr::Tensor& self) {
  float* target = out.data<float>();
  const float* source = self.data<float>();
  const kr::Loop loop(out.sizes(), {out.strides(), self.strides()});
  const kr::Loop::Offsets step = loop.strides(0);
  loop.for_each_run(0, loop.numel(), [&](const kr::Loop::Offsets& first, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      const float x = source[first[1] + i * step[1]];
      target[first[0] + i * step[0]] = x < 0 ? 0 : x;  // This way round, a NaN stays one.
    }
  });
}

}  // namespace

// It runs when the device is first used.
KEYRAIL_PLUGIN(plugin) {
  // If there is no hardware: kr::fail(kr::ErrorKind::unavailable, "why").
  plugin.add_backend("acme", std::make_unique<Memory>());

  const kr::Kernels kernels = plugin.kernels("acme");
  kernels.add("aten::relu(Tensor self) -> Tensor", relu, {.dtypes = KR_DTYPE_BIT(KR_FLOAT32)});
  // Your next kernel goes here. `keyrail ops --json` has the schemas.
}
