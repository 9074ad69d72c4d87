// A device that compiles some of a model, has one kernel, and leaves the rest to the fallback.
#include "compiler.hpp"
#include "tiled.hpp"

#include <keyrail/plugin.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace tiles {
namespace {

class Tiles : public kr::Backend {
 public:
  uint32_t flags() const override { return KR_BACKEND_POINTERS; }

  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t nbytes) override {
    return ::operator new(nbytes);
  }
  void free(uint32_t /*index*/, kr_stream /*stream*/, void* handle,
            uint64_t /*nbytes*/) noexcept override {
    ::operator delete(handle);
  }
  void copy(uint32_t /*index*/, const kr_copy& copy) override {
    std::memcpy(static_cast<char*>(copy.target->handle) + copy.target_offset,
                static_cast<char*>(copy.source->handle) + copy.source_offset, copy.nbytes);
  }
  kr::Tensor unpack(kr_stream /*stream*/, const kr::Tensor& packed) override {
    return tiles::unpack(packed);
  }

  const void* extension(std::string_view name) noexcept override {
    return name == KR_COMPILE_EXTENSION ? &compiler : nullptr;
  }
};

kr_status take_plain_gelu(void* /*state*/, const kr_call* /*call*/, const kr_value* args,
                          const kr_value* results, kr_prepared* /*out*/) {
  const bool is_plain = kr::unbox<kr::Tensor>(args[0]).is_contiguous() &&
                        kr::unbox<kr::Tensor>(results[0]).is_contiguous() &&
                        kr::unbox<std::string_view>(args[1]) == "none";
  return is_plain ? KR_OK : KR_DECLINED;
}

void gelu(const kr::Tensor& out, const kr::Tensor& x, std::string_view /*approximate*/) {
  std::transform(x.data<float>(), x.data<float>() + x.numel(), out.data<float>(), [](float number) {
    return number / 2 * std::erfc(-number / std::numbers::sqrt2_v<float>);
  });
}

}  // namespace
}  // namespace tiles

KEYRAIL_PLUGIN(plugin) {
  plugin.add_backend("tiles", std::make_unique<tiles::Tiles>());
  plugin.kernels("tiles").add("aten::gelu(Tensor self, *, str approximate='none') -> Tensor",
                              tiles::gelu, {KR_DTYPE_BIT(KR_FLOAT32), tiles::take_plain_gelu});
}
