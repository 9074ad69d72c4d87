// Memory, streams and errors, and the cases of kernels that `keyrail conform` is too small for.
#include <keyrail/aten.hpp>
#include <keyrail/scope.hpp>

#include <thread>

#include "driver.hpp"

namespace {

using kr::DType;

constexpr uint64_t megabyte = 1 << 20;

kr::Tensor ints(kr::IntList values) { return kr::Tensor::of<int64_t>(values).to(device()); }

// The thread's stream, while it lives.
class OwnStream {
 public:
  OwnStream() {
    kr::check(backend_.stream_create(backend_.state, 0, &handle_));
    scope_.set_stream(device(), handle_);
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() { backend_.stream_destroy(backend_.state, 0, handle_); }

  /// Holds back later work until what is now on the default stream is done.
  void follow_default() const {
    kr_event event = nullptr;
    kr::check(backend_.event_record(backend_.state, 0, nullptr, &event));
    kr::check(backend_.event_await(backend_.state, 0, handle_, event));
    backend_.event_destroy(backend_.state, 0, event);
  }

 private:
  const kr_backend& backend_ = device().backend();
  kr_stream handle_ = nullptr;
  kr::Scope scope_;
};

// Whole numbers from 0 to 6, whose sums are exact in any order.
kr::Tensor pattern(kr::IntList sizes, DType dtype) {
  const kr::Tensor steps = kr::arange(kr::product(sizes));
  return kr::reshape(kr::remainder(kr::remainder(steps * steps, 1009), 7), sizes).to(dtype);
}

template <class Function, class... Tensors>
bool agrees_with_cpu(const Function& function, const Tensors&... inputs) {
  const kr::Scope scope({.fallback = kr::Fallback::error});
  return kr::equal(function(inputs.to(device())...).to(kr::Device()), function(inputs...));
}

}  // namespace

TEST_CASE("a freed buffer serves a similar size on its own stream, and on no other") {
  void* const freed = kr::Storage::allocate(device(), 100'000).handle();
  {
    const OwnStream stream;
    CHECK(kr::Storage::allocate(device(), 100'000).handle() != freed);
  }
  CHECK(kr::Storage::allocate(device(), 99'000).handle() == freed);
}

TEST_CASE("kept buffers make room, and only then is memory out") {
  // Empties the pool.
  driver().capacity = 0;
  CHECK_THROWS(kr::Storage::allocate(device(), 77 * megabyte));
  driver().capacity = driver().bytes_in_buffers + 10 * megabyte;
  {
    const OwnStream stream;
    kr::Storage::allocate(device(), 6 * megabyte);
  }

  const kr::Storage held = kr::Storage::allocate(device(), 8 * megabyte);

  CHECK(error_of([] { kr::Storage::allocate(device(), 3 * megabyte); }) ==
        Contains("no room for 3145728 more bytes; tensors hold 8388608 of its"));
  CHECK(error_of([] { kr::Storage::allocate(device(), INT64_MAX); }) == Contains("in one buffer"));
  CHECK((ints({20}) + 1).to_vector<int64_t>() == Ints{21});
  driver().capacity = UINT64_MAX;
}

TEST_CASE("kernels and copies return early, and a copy keeps the host's memory until it is done") {
  const kr::Tensor x = ints({41});
  int64_t place = 0;
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> watch = owner;
  Gate gate;

  kr::Storage::wrap({}, &place, sizeof(place), 0, std::move(owner))
      .copy_from((x + 1).storage(), sizeof(place));
  CHECK(place == 0);
  CHECK_FALSE(watch.expired());

  gate.open();
  device().synchronize();
  CHECK(place == 42);
  CHECK(watch.expired());
}

TEST_CASE("a stream runs ahead of another, unless an event orders them") {
  const kr::Tensor early = ints({1});
  const kr::Tensor late = ints({1});
  Gate gate;
  kr::add_(late, 10);

  const OwnStream stream;
  CHECK((early + 1).to_vector<int64_t>() == Ints{2});
  stream.follow_default();
  const kr::Tensor doubled = late * 2;
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  gate.open();
  CHECK(doubled.to_vector<int64_t>() == Ints{22});
}

TEST_CASE("a tensor may outlive its stream") {
  kr::Tensor result;
  {
    const OwnStream stream;
    result = ints({6}) * 7;
  }
  CHECK(result.to_vector<int64_t>() == Ints{42});
}

TEST_CASE("threads on their own streams get their own results") {
  std::array<int64_t, 4> sums{};
  {
    std::array<std::jthread, 4> threads;
    for (int64_t t = 0; t < 4; ++t) {
      threads[t] = std::jthread([&, t] {
        const OwnStream stream;
        const kr::Tensor sum = ints({0});
        for (int round = 0; round < 200; ++round) {
          kr::add_(sum, ints({t}));
        }
        sums[t] = sum.item().to<int64_t>();
      });
    }
  }
  CHECK(sums == std::array<int64_t, 4>{0, 200, 400, 600});
}

TEST_CASE("each device computes, and tensors move between them") {
  const kr::Tensor x = ints({1, 2, 3});
  for (uint32_t index = 0; index < device().backend().device_count; ++index) {
    const kr::Device other(kr::text("opencl:", index));
    const kr::Tensor doubled = x.to(other) * 2;
    CHECK(doubled.device() == other);
    CHECK((doubled.to(device()) + x).to_vector<int64_t>() == Ints{3, 6, 9});
  }
}

TEST_CASE("bad data is an error at the next wait, which names the first, and the device goes on") {
  const kr::Tensor table = kr::reshape(ints({10, 11, 12, 13, 14, 15}), {3, 2});
  const kr::Tensor zero = ints({0});
  const kr::Tensor three = ints({3});
  const auto next_error = [] { return error_of([] { device().synchronize(); }); };

  kr::index_select(table, 0, three);
  kr::remainder(table, zero);
  CHECK(next_error() == "aten::index_select: index 3 is out of range for dimension 0 of size 3");
  kr::remainder(table, zero);
  CHECK(next_error() == Contains("aten::remainder.Tensor: integer division by zero"));
  kr::index_select(table, 0, zero - 1);
  CHECK(next_error() == Contains("index -1 is out"));
  kr::index(table, {zero, -three});
  CHECK(next_error() == Contains("index -3 is out of range for dimension 1 of size 2"));
  kr::index_select(kr::slice(table, 1, 0, 0), 0, three);
  CHECK(next_error() == Contains("index 3 is out"));
  for (const bool accumulate : {false, true}) {
    kr::index_put_(table, {zero + INT64_MAX, zero}, three, accumulate);
    CHECK(next_error() == Contains("index 9223372036854775807 is out"));
  }

  CHECK(table.to_vector<int64_t>() == Ints{10, 11, 12, 13, 14, 15});
}

TEST_CASE("a fault belongs to the stream that met it") {
  const kr::Tensor five = ints({5});
  kr::index_select(five, 0, five);
  {
    const OwnStream stream;
    CHECK_NOTHROW(device().synchronize());
  }
  CHECK(error_of([] { device().synchronize(); }) == Contains("index 5"));
}

TEST_CASE("a launch that the driver refuses is an error that names the cause") {
  const kr::Tensor x = ints({1});
  driver().refuses_launches = true;
  const doctest::String error = error_of([&] { x + x; });
  driver().refuses_launches = false;

  CHECK(error ==
        "aten::add.Tensor: clEnqueueNDRangeKernel failed with OpenCL error -5: the device is out "
        "of resources");
}

TEST_CASE("rows that take several passes agree with the cpu") {
  const kr::Tensor x = pattern({2, 5000}, DType::int64);
  CHECK(agrees_with_cpu([](auto a) { return kr::sum(a, {1}); }, x));
  CHECK(agrees_with_cpu([](auto a) { return kr::argmax(a + (a == 3) * kr::cumsum(a, 1), 1); }, x));
  CHECK(agrees_with_cpu([](auto a) { return kr::argsort(a, 1, true); }, x));
  CHECK(agrees_with_cpu([](auto a) { return kr::nonzero(a); }, x));
}

TEST_CASE("more dimensions than one walk has agree with the cpu") {
  const kr::Tensor x = pattern({2, 3, 2, 2, 3, 2, 2, 2, 3, 2}, DType::int64);
  const auto turned = [](const kr::Tensor& a) {
    return kr::permute(kr::reshape(a, {2, 3, 2, 2, 2, 3, 2, 2, 3, 2}),
                       {9, 8, 7, 6, 5, 4, 3, 2, 1, 0});
  };
  CHECK(agrees_with_cpu([&](auto a) { return a + turned(a); }, x));
  CHECK(agrees_with_cpu([&](auto a) { return kr::gather(turned(a), 1, kr::remainder(a, 3)); }, x));
  CHECK(agrees_with_cpu(
      [&](auto a) { return kr::scatter_add(a, 4, kr::remainder(a, 3), turned(a)); }, x));
}

TEST_CASE("a convolution whose windows are written out in parts agrees with the cpu") {
  const auto convolve = [](auto image, auto weight) { return kr::conv2d(image, weight); };
  CHECK(agrees_with_cpu(convolve, pattern({2, 8, 90, 90}, DType::float32),
                        pattern({3, 8, 7, 7}, DType::float32)));
}
