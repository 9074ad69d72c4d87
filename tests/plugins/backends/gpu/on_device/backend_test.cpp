#include <keyrail/aten.hpp>
#include <keyrail/operator.hpp>

#include <thread>

#include "agreement.hpp"

namespace {

using kr::DType;

kr::Tensor ints(kr::IntList values) { return kr::Tensor::of<int64_t>(values).to(device()); }

uint64_t memory_of_device() {
  auto info = kr::sized<kr_device_info>();
  kr::check(device().backend().describe(device().backend().state, device().index(), &info));
  return info.memory_bytes;
}

}  // namespace

TEST_SUITE_BEGIN("backend");

TEST_CASE("every primitive has a kernel") {
  std::vector<const kr_operator*> ops;
  const auto keep = [](void* user, const kr_operator* op) {
    static_cast<std::vector<const kr_operator*>*>(user)->push_back(op);
  };
  kr::check(kr::api().list_operators("aten", keep, &ops));
  std::erase_if(ops, [](const kr_operator* op) { return (op->flags & KR_OP_PRIMITIVE) == 0; });
  REQUIRE(ops.size() > 40);
  for (const kr_operator* op : ops) {
    auto route = kr::sized<kr_route>();
    kr::check(kr::api().find_route(op, device().raw(), KR_REAL_DTYPES, &route));
    CHECK_MESSAGE(route.kind == KR_ROUTE_NATIVE, std::string(op->name));
  }
}

TEST_CASE("bytes survive a round trip, however many pieces it takes") {
  for (const int64_t count : {1, 4097, 5'000'001}) {
    const kr::Tensor x = sample({count}, DType::int64);
    CHECK(difference(x.to(device()), x, Within::nothing) == "");
  }
}

TEST_CASE("a copy to the host returns early, and keeps its target alive until it is done") {
  int32_t place = 0;
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> watch = owner;
  // The first copy of a size allocates pinned memory, which may wait for the device.
  kr::slice(slow_count(), 0, 0, 1).item();
  kr::Storage::wrap({}, &place, sizeof(place), 0, std::move(owner))
      .copy_from(slow_count().storage(), sizeof(place));
  CHECK(place == 0);
  CHECK_FALSE(watch.expired());

  device().synchronize();

  CHECK(place == 200);
  CHECK(watch.expired());
}

TEST_CASE("a copy from the host sees an earlier copy to it, with no wait between") {
  const kr::Tensor on_host = kr::zeros({4}, DType::int32);
  const kr::Tensor back = kr::zeros({4}, DType::int32, device());
  on_host.storage().copy_from(slow_count().storage(), on_host.nbytes());
  back.storage().copy_from(on_host.storage(), on_host.nbytes());

  CHECK(back.to_vector<int64_t>() == Ints{200, 200, 200, 200});
}

TEST_CASE("an event orders one stream after another") {
  const OwnStream producer;
  const OwnStream consumer;
  const kr::Tensor early = kr::zeros({1}, DType::int32);
  const kr::Tensor count = producer.run(slow_count);
  producer.run([&] { early.storage().copy_from(count.storage(), early.nbytes()); });

  consumer.follow(producer);

  CHECK(consumer.run([&] { return kr::amin(count).item().to<int64_t>(); }) == 200);
  CHECK(*early.data<int32_t>() == 200);
}

TEST_CASE("a freed block is reused on its own stream, and on no other") {
  const OwnStream first;
  const OwnStream second;
  const auto address = [] { return kr::Storage::allocate(device(), 123'456).handle(); };

  void* const freed = first.run(address);

  CHECK(second.run(address) != freed);
  CHECK(first.run(address) == freed);
}

TEST_CASE("a tensor may outlive its stream") {
  const kr::Tensor count = OwnStream().run(slow_count);

  CHECK(kr::amin(count).item().to<int64_t>() == 200);
}

TEST_CASE("threads on their own streams get their own results") {
  const kr::Tensor image = sample({1, 8, 12, 12}, DType::float64);
  const kr::Tensor weight = sample({4, 8, 3, 3}, DType::float64);
  const auto compute = [&](kr::Device place, int64_t factor) {
    const kr::Tensor y = kr::conv2d(image.to(place) * factor, weight.to(place));
    return kr::matmul(y, y);
  };
  std::array<std::string, 4> problems;
  {
    const std::array<OwnStream, 4> streams;
    std::array<std::jthread, 4> threads;
    for (int t = 0; t < 4; ++t) {
      threads[t] = std::jthread([&, t] {
        for (int round = 0; round < 20; ++round) {
          problems[t] += streams[t].run([&] {
            return difference(compute(device(), t + round), compute({}, t + round),
                              Within::summation);
          });
        }
      });
    }
  }
  CHECK(problems == std::array<std::string, 4>{});
}

TEST_CASE("an index out of range is an error at the next wait, and the device goes on") {
  const kr::Tensor table = kr::reshape(ints({10, 11, 12, 13, 14, 15}), {3, 2});
  const auto error_after = [&](const auto& body) {
    body();
    return error_of([&] { device().synchronize(); });
  };

  CHECK(error_after([&] {
          kr::index_select(table, 0, ints({1, 3}));
        }) == "aten::index_select: index 3 is out of range for dimension 0 of size 3");
  CHECK(error_after([&] { kr::embedding(table, ints({-1})); }) == Contains("index -1 is out"));
  CHECK(error_after([&] {
          kr::index(table, {ints({0}), ints({-3})});
        }) == Contains("index -3 is out of range for dimension 1 of size 2"));
  CHECK(error_after([&] { kr::index_select(kr::slice(table, 1, 0, 0), 0, ints({7})); }) ==
        Contains("index 7 is out"));
  CHECK(error_after([&] {
          kr::index_put_(table, {ints({INT64_MAX})}, ints({0, 0}));
        }) == Contains("index 9223372036854775807 is out"));
  CHECK(error_after([&] { kr::scatter_add(table, 0, table, table); }) == Contains("out of range"));
  CHECK(error_after([&] { kr::remainder(table, ints({0})); }) ==
        Contains("integer division by zero"));

  CHECK(table.to_vector<int64_t>() == Ints{10, 11, 12, 13, 14, 15});
}

TEST_CASE("a fault belongs to the stream that met it") {
  const OwnStream stream;
  stream.run([] { kr::index_select(ints({1}), 0, ints({5})); });

  CHECK_NOTHROW(device().synchronize());
  CHECK(error_of([&] { stream.run([] { device().synchronize(); }); }) == Contains("index 5"));
}

TEST_CASE("each device of the backend computes, and tensors move between them") {
  const kr::Tensor x = ints({1, 2, 3});
  for (uint32_t index = 0; index < device().backend().device_count; ++index) {
    const kr::Device other(kr::text(device().backend().name, ':', index));
    const kr::Tensor doubled = x.to(other) * 2;
    CHECK(doubled.device() == other);
    CHECK((doubled.to(device()) + x).to_vector<int64_t>() == Ints{3, 6, 9});
  }
}

TEST_CASE("kept blocks make room, and only then is memory out") {
  const uint64_t memory = memory_of_device();
  kr::Storage::allocate(device(), memory / 100 * 52);

  CHECK_NOTHROW(kr::Storage::allocate(device(), memory / 100 * 56));
  CHECK(error_of([&] { kr::Storage::allocate(device(), 2 * memory); }) == Contains("no room"));
  CHECK((ints({20}) + 1).to_vector<int64_t>() == Ints{21});
}

TEST_SUITE_END();
