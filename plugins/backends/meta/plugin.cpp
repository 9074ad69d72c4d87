// A device for checking a model without running it. It has no kernels: on a backend with no data,
// an operator's shape rule is all that runs, whichever plugin declared it.
#include <keyrail/plugin.hpp>

namespace keyrail {
namespace {

class MetaBackend : public Backend {
 public:
  uint32_t flags() const override { return KR_BACKEND_NO_DATA; }

  void* allocate(uint32_t /*index*/, kr_stream /*stream*/, uint64_t /*nbytes*/) override {
    return nullptr;
  }
  void free(uint32_t /*index*/, kr_stream /*stream*/, void* /*handle*/,
            uint64_t /*nbytes*/) noexcept override {}
  void copy(uint32_t /*index*/, const kr_copy& /*copy*/) override {}

  DeviceInfo describe(uint32_t /*index*/) override {
    return {.description = "shapes and dtypes only"};
  }
};

}  // namespace
}  // namespace keyrail

KEYRAIL_PLUGIN(plugin) { plugin.add_backend("meta", std::make_unique<keyrail::MetaBackend>()); }
