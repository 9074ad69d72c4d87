#include <keyrail/plugin.hpp>

namespace {

namespace kr = keyrail;

kr::Tensor mix(const kr::Tensor& a, const kr::Tensor& b) {
  return kr::Operator("aten::add.Tensor").call(kr::Operator("aten::sin").call(a), b);
}

kr::Tensor remix(const kr::Tensor& a, const kr::Tensor& b) {
  return kr::Operator("aten::mul.Tensor").call(kr::Operator("blend::mix").call(a, b), a);
}

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  plugin.add_operator("blend::mix(Tensor self, Tensor other) -> Tensor",
                      {.flags = KR_OP_POINTWISE, .decomposition = kr::closure(mix)});
  plugin.add_operator("blend::remix(Tensor self, Tensor other) -> Tensor",
                      {.flags = KR_OP_POINTWISE, .decomposition = kr::closure(remix)});
}
