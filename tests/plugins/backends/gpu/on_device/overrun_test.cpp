// Each of these makes a kernel overrun its memory, for a checker to stop. CTest reads the report.
#include <keyrail/aten.hpp>

#include "device.hpp"

namespace {

// It claims one element more than it has, and a block that would hold them all has just been freed.
kr::Tensor one_too_long(kr::Storage& owner) {
  constexpr int64_t count = 256;
  constexpr uint64_t nbytes = count * sizeof(float);
  kr::Storage::allocate(device(), nbytes);
  owner = kr::Storage::allocate(device(), nbytes - sizeof(float));
  const kr::Storage claimed = kr::Storage::wrap(device(), owner.handle(), nbytes, 0, nullptr);
  return kr::Tensor::over(claimed, kr::DType::float32, {count});
}

}  // namespace

TEST_CASE("a read past the end is stopped" * doctest::skip()) {
  kr::Storage owner;
  kr::sum(one_too_long(owner)).item();
  FAIL("the read went unnoticed");
}

TEST_CASE("a write past the end is stopped" * doctest::skip()) {
  kr::Storage owner;
  kr::fill_(one_too_long(owner), 1);
  device().synchronize();
  FAIL("the write went unnoticed");
}
