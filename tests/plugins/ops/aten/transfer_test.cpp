// Copies between devices. The fallback is forbidden: they need only allocate, free and copy.
#include "examples.hpp"

namespace {

struct NoFallback {
  kr::Device device = test_device("deferred");
  kr::Scope scope{{.fallback = kr::Fallback::error}};
};

}  // namespace

TEST_CASE_FIXTURE(NoFallback, "a tensor comes back from a device as it went") {
  const Tensor there = kr::t(counting({2, 3})).to(device);
  CHECK(there.device().name() == "deferred");
  CHECK(strides_of(there) == Ints{1, 3});
  CHECK(floats_of(there) == Floats{0, 3, 1, 4, 2, 5});
  CHECK(sizes_of(counting({0, 2}).to(device).to(kr::Device())) == Ints{0, 2});
}

TEST_CASE_FIXTURE(NoFallback, "views of a device's tensor can be read") {
  const Tensor there = counting({3, 4}).to(device);
  CHECK(floats_of(kr::select(there, 0, 1)) == Floats{4, 5, 6, 7});
  CHECK(floats_of(kr::select(there, 1, 2)) == Floats{2, 6, 10});
  CHECK(kr::select(kr::diagonal(there), 0, 2).item().to<double>() == 10);
}

TEST_CASE_FIXTURE(NoFallback, "a copy between devices converts and broadcasts, either way") {
  const Tensor there = kr::empty({2, 2}, DType::int16, device);
  kr::copy_(there, Tensor::of<float>({1.5, -2.5}));
  const Tensor back = kr::zeros({2, 2, 2}, DType::float64);
  CHECK(floats_of(kr::copy_(back, there)) == Floats{1, -2, 1, -2, 1, -2, 1, -2});
}

TEST_CASE_FIXTURE(NoFallback, "a blocking copy has read its source when it returns") {
  const Tensor source = counting({2});
  const Tensor waited = kr::copy_(kr::empty({2}, DType::float32, device), source);
  const Tensor queued = kr::copy_(kr::empty({2}, DType::float32, device), source, true);
  kr::fill_(source, 9);
  CHECK(floats_of(waited) == Floats{0, 1});
  // This shows both that nothing waited, and that the device would expose a missing wait.
  CHECK(floats_of(queued) == Floats{9, 9});
}

TEST_CASE_FIXTURE(NoFallback, "a queued copy keeps a temporary source alive") {
  const Tensor there = kr::copy_(kr::empty({3}, DType::float32, device), counting({3}), true);
  const Tensor reuses_the_memory = kr::full({3}, -1.0);
  CHECK(floats_of(there) == Floats{0, 1, 2});
}

TEST_CASE_FIXTURE(NoFallback, "a copy to the host is done when it returns, even if non-blocking") {
  const Tensor back = kr::copy_(kr::zeros({2}), counting({2}).to(device), true);
  CHECK(floats_of(back) == Floats{0, 1});
}

TEST_CASE_FIXTURE(NoFallback,
                  "a tensor moves between two devices, after the work queued on the first") {
  const kr::Device second = test_device("deferred:1");
  const Tensor first = kr::copy_(kr::empty({4}, DType::float32, device), counting({4}), true);
  CHECK(floats_of(first.to(second)) == Floats{0, 1, 2, 3});
  CHECK(ints_of(kr::to(kr::slice(first, 0, 1, 4, 2), second, DType::int64)) == Ints{1, 3});
}

TEST_CASE_FIXTURE(NoFallback, "copies follow the scope's stream") {
  const kr_backend& backend = device.backend();
  kr_stream stream = nullptr;
  kr::check(backend.stream_create(backend.state, 0, &stream));
  scope.set_stream(device, stream);
  CHECK(floats_of(counting({2}).to(device)) == Floats{0, 1});
  scope.set_stream(device, nullptr);
  backend.stream_destroy(backend.state, 0, stream);
}

TEST_CASE("a device with no data takes copies, but gives none") {
  const Tensor hollow = counting({1}).to(test_device("hollow"));
  CHECK(kr::text(hollow) == "float32[1]@hollow");
  CHECK(error_of([&] { hollow.to(kr::Device()); }) == Contains("no elements to read"));
  CHECK(error_of([&] { hollow.item(); }) == Contains("no elements to read"));
}
