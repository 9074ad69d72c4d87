// Every test seeds the generator, so a statistical bound either always holds or never does.
#include "examples.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <set>
#include <thread>

namespace {

constexpr int64_t many = 10001;

// Kolmogorov's statistic, which a true sample keeps below 1.95 in 999 draws of 1,000.
double kolmogorov(const Tensor& sample, const std::function<double(double)>& cdf) {
  std::vector<double> values = sample.to_vector<double>();
  std::sort(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  double gap = 0;
  double below = 0;
  for (const double value : values) {
    gap = std::max({gap, cdf(value) - below / count, (below + 1) / count - cdf(value)});
    ++below;
  }
  return gap * std::sqrt(count);
}

// Each of 0, 1, 2 and so on must come within four standard deviations of its share.
void check_shares(const Tensor& sample, const std::vector<double>& shares) {
  const Ints values = ints_of(sample);
  const auto count = static_cast<double>(values.size());
  for (int64_t i = 0; i < std::ssize(shares); ++i) {
    INFO("category ", i);
    const auto seen = static_cast<double>(std::count(values.begin(), values.end(), i));
    CHECK(std::abs(seen - count * shares[i]) <= 4 * std::sqrt(count * shares[i] * (1 - shares[i])));
  }
}

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

Tensor philox(int64_t count, int64_t seed, int64_t offset, kr::Device device = {}) {
  return kr::Operator("rng::philox").call(count, seed, offset, device);
}

}  // namespace

TEST_CASE("the first block of seed 0 is the published one of Philox4x32-10") {
  CHECK(ints_of(philox(4, 0, 0).to(DType::int64) & UINT32_MAX) ==
        Ints{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
}

TEST_CASE("a device with no kernel for Philox computes the same bits from primitives") {
  const kr::Scope quietly({.fallback = kr::Fallback::allow});
  for (const int64_t offset : {int64_t{0}, int64_t{UINT32_MAX}, INT64_MAX, int64_t{-2}}) {
    CHECK(ints_of(philox(11, -12345, offset, test_device("deferred"))) ==
          ints_of(philox(11, -12345, offset)));
  }
}

TEST_CASE("a seed repeats its numbers, and neither the next call nor another seed does") {
  kr::manual_seed(1);
  const Floats first = floats_of(kr::randn({5}));
  CHECK(floats_of(kr::randn({5})) != first);
  kr::manual_seed(2);
  CHECK(floats_of(kr::randn({5})) != first);
  kr::manual_seed(1);
  kr::randn({5}, DType::float32, "meta");
  CHECK(floats_of(kr::randn({5})) == first);
}

TEST_CASE("a saved state resumes the sequence") {
  kr::rand({3});
  const auto [seed, offset] = kr::Operator("rng::get_state").call<std::tuple<int64_t, int64_t>>();
  const Floats next = floats_of(kr::rand({3}));
  kr::Operator("rng::set_state").call<void>(seed, offset);
  CHECK(floats_of(kr::rand({3})) == next);
}

TEST_CASE("a caller's generator gives its seed's numbers and leaves the shared one alone") {
  const auto draw = [](const Tensor& state) {
    return kr::Operator("aten::rand.generator").call(kr::IntList({6}), state);
  };
  kr::manual_seed(7);
  const Tensor state = Tensor::of<int64_t>({7, 0});
  const Floats own = floats_of(draw(state));
  CHECK(own == floats_of(kr::rand({6})));
  CHECK(ints_of(state) == Ints{7, 2});
  CHECK(error_of([&] { draw(counting({2})); }) == Contains("a generator is a writable"));
}

TEST_CASE("threads that draw at once never get the same numbers") {
  kr::manual_seed(3);
  std::vector<Ints> drawn(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(drawn.size());
    for (Ints& own : drawn) {
      threads.emplace_back([&own] {
        while (own.size() < 500) {
          own.push_back(ints_of(kr::randint(INT64_MAX, {1}))[0]);
        }
      });
    }
  }
  std::set<int64_t> distinct;
  for (const Ints& own : drawn) {
    distinct.insert(own.begin(), own.end());
  }
  CHECK(distinct.size() == 2000);
}

TEST_CASE("continuous samples follow their distributions") {
  kr::manual_seed(0);
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Tensor x = kr::empty({many}, dtype);
    CHECK(kolmogorov(kr::rand_like(x), [](double v) { return v; }) < 1.95);
    CHECK(kolmogorov(kr::uniform_(x, -2, 6), [](double v) { return (v + 2) / 8; }) < 1.95);
    CHECK(kolmogorov(kr::randn_like(x), normal_cdf) < 1.95);
    CHECK(kolmogorov((kr::normal_(x, 3, 2) - 3) / 2, normal_cdf) < 1.95);
    CHECK(kolmogorov((kr::normal(x, kr::full({}, 4.0)) - x) / 4, normal_cdf) < 1.95);
    CHECK(kolmogorov((kr::log(kr::log_normal_(x)) - 1) / 2, normal_cdf) < 1.95);
    CHECK(kolmogorov(kr::exponential_(x, 3), [](double v) { return -std::expm1(-3 * v); }) < 1.95);
    CHECK(kolmogorov(kr::cauchy_(x, 1, 2), [](double v) {
            return 0.5 + std::atan((v - 1) / 2) / std::numbers::pi;
          }) < 1.95);
  }
}

TEST_CASE("the two normal numbers of one radius and angle are independent") {
  kr::manual_seed(0);
  const Tensor pairs = kr::randn({2, many});
  const Tensor x = kr::select(pairs, 0, 0);
  const Tensor y = kr::select(pairs, 0, 1);
  check_shares((x > 0.6745) * 2 + (y > 0), {0.375, 0.375, 0.125, 0.125});
}

TEST_CASE("16-bit floats never round up to the end that is left out") {
  kr::manual_seed(0);
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    CHECK(floats_of(kr::max(kr::rand({many}, dtype)))[0] < 1);
    CHECK(floats_of(kr::max(kr::uniform_(kr::empty({many}, dtype), 7, 8)))[0] < 8);
  }
}

TEST_CASE("discrete samples come in their shares") {
  kr::manual_seed(0);
  const Tensor x = kr::empty({many});
  check_shares(kr::randint(-2, 2, {many}) + 2, {0.25, 0.25, 0.25, 0.25});
  check_shares(kr::random_(kr::empty({many}, DType::boolean)), {0.5, 0.5});
  check_shares(kr::random_(kr::empty({many}, DType::int64), INT64_MIN, std::nullopt) < 0, {0.5});
  check_shares(kr::random_(kr::empty({many}, DType::int64), -1, std::nullopt) < -1, {1});
  check_shares(kr::bernoulli_(x, 0.3), {0.7, 0.3});
  check_shares(kr::bernoulli(kr::full({many}, 0.9)), {0.1, 0.9});
  check_shares(kr::geometric_(x, 0.25), {0, 0.25, 0.1875});

  const Tensor weights = Tensor::of<float>({0, 1, 0, 6, 3, 0});
  const std::vector shares = {0.0, 0.1, 0.0, 0.6, 0.3, 0.0};
  check_shares(kr::multinomial(weights, many, true), shares);
  const Tensor pairs = kr::multinomial(kr::expand(weights, {many, 6}), 2);
  check_shares(kr::select(pairs, 1, 0), shares);
  check_shares(kr::select(pairs, 1, 0) == kr::select(pairs, 1, 1), {1});
}

TEST_CASE("randperm holds each number once, and starts with any") {
  kr::manual_seed(0);
  CHECK(kr::equal(std::get<0>(kr::sort(kr::randperm(100))), kr::arange(100)));
  std::vector<Tensor> orders(400);
  std::generate(orders.begin(), orders.end(), [] { return kr::randperm(4); });
  check_shares(kr::select(kr::stack(orders), 1, 0), {0.25, 0.25, 0.25, 0.25});
}

TEST_CASE("a random out= form takes the dtype of its target, and a _like form the strides") {
  CHECK(kr::text(kr::randint_out(kr::empty({0}, DType::int8), 5, {2, 3})) == "int8[2, 3]");
  CHECK(strides_of(kr::rand_like(kr::t(counting({2, 3})))) == Ints{1, 3});
}

TEST_CASE("parameters outside a distribution's domain are refused") {
  const Tensor x = counting({3});
  CHECK(error_of([&] { kr::uniform_(x, 2, 1); }) == Contains("from=2"));
  CHECK(error_of([&] { kr::normal_(x, 0, -1); }) == Contains("std >= 0, got -1"));
  CHECK(error_of([&] { kr::normal(0.0, -x); }) == Contains("std >= 0"));
  CHECK(error_of([&] { kr::bernoulli(x); }) == Contains("in [0, 1]"));
  CHECK(error_of([&] { kr::exponential_(x, NAN); }) == Contains("lambd > 0"));
  CHECK(error_of([&] { kr::multinomial(x, 4); }) == Contains("without replacement"));
  CHECK(error_of([&] { kr::multinomial(x * 0, 1); }) == Contains("a positive one"));
  CHECK(error_of([] { kr::randint(3, 3, {1}); }) == Contains("low=3 and high=3"));
  CHECK(error_of([] { kr::randint(300, {1}, DType::uint8); }) == Contains("from 0 to 299"));
  CHECK(error_of([] { kr::randperm(200, DType::int8); }) == Contains("n=200"));
  CHECK(error_of([] { kr::rand({2}, DType::int32); }) == Contains("not defined for int32"));
  CHECK(error_of([] { kr::rand({-2, -2}); }) == Contains("[-2, -2]"));
  CHECK(floats_of(x) == Floats{0, 1, 2});
}
