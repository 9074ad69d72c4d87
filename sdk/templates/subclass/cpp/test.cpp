#include "expect.hpp"

namespace kr = keyrail;

int main() {
  const kr::Operator wrap("acme::wrap");
  const kr::Tensor x = kr::Tensor::of<float>({1, 2});
  const kr::Tensor metres = wrap.call<kr::Tensor>(x, "m");
  const kr::Tensor seconds = wrap.call<kr::Tensor>(x, "s");

  // A result keeps the type.
  const kr::Tensor sum = metres + metres;
  EXPECT(kr::TensorType::of(sum).name() == "acme" && holds(sum, {2, 4}));

  // It keeps the unit too.
  EXPECT(error_of([&] { return sum + seconds; }) == "the units differ: m and s");
}
