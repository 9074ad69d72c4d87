#include <keyrail/plugin.hpp>
#include <keyrail/subclass.hpp>
namespace kr = keyrail;

static kr::TensorType type;

static kr::Tensor wrap(const kr::Tensor& x) {
  return kr::make_wrapper(type, x.sizes(), {}, x.dtype(), x.device(),
                          {{"halves", x.to(kr::DType::float16).contiguous()}});
}

static kr::Tensor unwrap(const kr::Tensor& x) {
  return kr::metadata_of<kr::Tensor>(x, "halves").to(x.dtype());
}

KEYRAIL_PLUGIN(plugin) {
  const auto dispatch = [](kr::Call& call) { return kr::call_unwrapped(call, type, unwrap); };
  type = plugin.add_type({.name = "half_weight", .dispatch = kr::closure(dispatch)});
  plugin.add_operator("half_weight::wrap(Tensor x) -> Tensor",
                      {.decomposition = kr::closure(wrap)});
}
