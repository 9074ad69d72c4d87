// Makes any device run as a backend with only the primitives would. Without this, the cpu's own
// kernels would hide many decompositions from the tests.
#include <keyrail/mode.hpp>
#include <keyrail/plugin.hpp>

namespace {

namespace kr = keyrail;

class PrimitivesOnly : public kr::Mode {
 public:
  kr::Results handle(kr::Call& call) override {
    if (!call.op().is(KR_OP_PRIMITIVE)) {
      if (std::optional<kr::Results> results = call.decompose()) {
        return std::move(*results);
      }
    }
    return call.proceed();
  }
};

}  // namespace

KEYRAIL_PLUGIN(plugin) { plugin.add_mode<PrimitivesOnly>("primitives_only"); }
