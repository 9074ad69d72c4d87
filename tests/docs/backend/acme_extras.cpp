// One more kernel for another plugin's device.
#include <keyrail/plugin.hpp>

namespace kr = keyrail;

namespace {

bool takes_mul(const kr::Tensor& out, kr::Operand self, kr::Operand other) {
  const auto is_flat = [&](const kr::Operand& x) {
    return !x.is_tensor() || (x.tensor().is_contiguous() && x.tensor().numel() == out.numel());
  };
  return out.is_contiguous() && is_flat(self) && is_flat(other);
}

void mul(const kr::Tensor& out, kr::Operand self, kr::Operand other) {
  const auto at = [](const kr::Operand& x, int64_t i) {
    return x.is_tensor() ? x.tensor().data<float>()[i] : x.number().to<float>();
  };
  for (int64_t i = 0; i < out.numel(); ++i) {
    out.data<float>()[i] = at(self, i) * at(other, i);
  }
}

}  // namespace

KEYRAIL_PLUGIN(plugin) {
  const kr::Kernels kernels = plugin.kernels("acme");
  kernels.add("aten::mul.Tensor(Tensor self, Tensor other) -> Tensor", mul,
              {.dtypes = KR_DTYPE_BIT(KR_FLOAT32), .prepare = kr::prepare_with<takes_mul>});
}
