#include "expect.hpp"

namespace kr = keyrail;

int main() {
  // What is copied to the device comes back.
  const kr::Tensor x = kr::Tensor::of<float>({-1, 2, -3, 4}, {2, 2}).to(kr::Device("acme"));
  EXPECT(x.device().name() == "acme");
  EXPECT(holds(x, {-1, 2, -3, 4}));

  // An operator runs whether or not it has a kernel.
  EXPECT(holds(kr::abs(x), {1, 2, 3, 4}));

  // One that has a kernel needs no help from the host.
  const kr::Scope strict({.fallback = kr::Fallback::error});
  EXPECT(holds(kr::relu(x), {0, 2, 0, 4}));
  const kr::Tensor second_column = kr::select(x, 1, 1);
  EXPECT(holds(kr::relu(second_column), {2, 4}));
}
