// The extension "dlpack". The folder `exchange` tests the protocol that Python builds on it.
#include <keyrail/dlpack.h>
#include <keyrail/aten.hpp>

#include "device.hpp"

namespace {

const kr_dlpack_backend& dlpack() {
  const kr_backend& backend = device().backend();
  return *static_cast<const kr_dlpack_backend*>(
      backend.extension(backend.state, KR_DLPACK_EXTENSION));
}

int64_t number_of(const OwnStream& stream) {
  return stream.run([] {
    int64_t number = 0;
    kr::check(dlpack().stream_number(device().backend().state, device().index(),
                                     kr::api().scope()->stream, &number));
    return number;
  });
}

void order(int64_t first, int64_t then) {
  kr::check(dlpack().order(device().backend().state, device().index(), first, then));
}

}  // namespace

TEST_SUITE_BEGIN("backend");

TEST_CASE("two streams can be ordered through each default stream of other libraries") {
  const bool is_cuda = dlpack().device_type == 2;
  for (const int64_t between : is_cuda ? Ints{1, 2} : Ints{0}) {
    const OwnStream producer;
    const OwnStream consumer;
    const kr::Tensor count = producer.run(slow_count);

    order(number_of(producer), between);
    order(between, number_of(consumer));

    CHECK(consumer.run([&] { return kr::amin(count).item().to<int64_t>(); }) == 200);
  }
}

TEST_CASE("a loan is released only when every stream is idle") {
  const OwnStream user;
  const OwnStream reader;
  const kr::Tensor count = user.run(slow_count);
  bool is_released = false;

  dlpack().release_when_idle(
      device().backend().state, device().index(), INT64_MAX,
      [](void* flag) { *static_cast<bool*>(flag) = true; }, &is_released);

  REQUIRE(is_released);
  CHECK(reader.run([&] { return kr::amin(count).item().to<int64_t>(); }) == 200);
}

TEST_SUITE_END();
