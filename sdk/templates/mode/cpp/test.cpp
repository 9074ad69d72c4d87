#include "expect.hpp"

namespace kr = keyrail;

int main() {
  const kr::Tensor x = kr::Tensor::of<float>({1, -2});
  EXPECT(!error_of([] { const kr::ModeGuard refused("acme:limit=many"); }).empty());
  kr::ModeGuard mode("acme:limit=1");

  // The first call is passed on, and the second is one too many.
  const kr::Tensor y = kr::neg(x);
  EXPECT(error_of([&] { kr::neg(x); }) == "the limit on calls was reached");

  mode.leave();
  EXPECT(holds(y, {-1, 2}));
}
