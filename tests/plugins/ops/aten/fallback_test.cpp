#include "examples.hpp"

namespace {

struct QuietFallback {
  kr::Device device = test_device("deferred");
  kr::Scope scope{{.fallback = kr::Fallback::allow}};
};

}  // namespace

TEST_CASE_FIXTURE(QuietFallback,
                  "a device with no kernels runs primitives, composites and factories") {
  const Tensor x = kr::view(kr::arange(6, DType::float32, device), {2, 3});
  const Tensor result = kr::sum(kr::relu(kr::t(x) - 2), 1);
  CHECK(kr::text(result) == "float32[3]@deferred");
  CHECK(floats_of(result) == Floats{1, 2, 3});
  const auto [values, indices] = kr::sort(x, 1, true);
  CHECK(floats_of(values) == Floats{2, 1, 0, 5, 4, 3});
  CHECK(ints_of(indices) == Ints{2, 1, 0, 2, 1, 0});
  CHECK(floats_of(kr::sum(kr::zeros({0, 2}, DType::float32, device), 0)) == Floats{0, 0});
}

TEST_CASE_FIXTURE(QuietFallback, "writes through views reach their elements and no others") {
  // Large enough that the views start well into the storage.
  const Tensor base = counting({20, 3}).to(device);
  const Tensor corner = kr::slice(base, 0, 18);
  kr::select(corner, 1, 0) += 100;
  kr::fill_(kr::select(corner, 1, 2), -1);
  kr::copy_(kr::select(corner, 1, 1), Tensor::of<int64_t>({7, 8}));
  CHECK(floats_of(kr::slice(base, 0, 17)) == Floats{51, 52, 53, 154, 7, -1, 157, 8, -1});
}

TEST_CASE_FIXTURE(QuietFallback, "only a 0-d host tensor mixes with a device's") {
  const Tensor x = counting({2}).to(device);
  CHECK(floats_of(kr::full({}, 3.0, DType::float64) * x) == Floats{0, 3});
  CHECK(floats_of(kr::where(x > 0, kr::ones({}), kr::zeros({}))) == Floats{0, 1});
  CHECK(error_of([&] { x + counting({2}); }) == Contains("on deferred, got float32[2] on cpu"));
  CHECK(error_of([&] { kr::cat({x, counting({2})}); }) == Contains("deferred and cpu"));
  CHECK(error_of([&] { kr::ones({}) += kr::sum(x); }) == Contains("to write is on cpu"));
}

TEST_CASE_FIXTURE(QuietFallback, "arguments that share a storage still do on the host") {
  const kr::Operator distance("probe::distance");
  const Tensor x = counting({100}).to(device);
  CHECK(distance.call<int64_t>(kr::slice(x, 0, 30, 35), kr::slice(x, 0, 90)) == 60);
  CHECK(distance.call<int64_t>(x, kr::clone(x)) == -1);
}

TEST_CASE_FIXTURE(QuietFallback, "a result that is a view stays a view of the argument") {
  const Tensor x = counting({40}).to(device);
  const Tensor tail = kr::Operator("probe::tail").call(kr::slice(x, 0, 35, 40, 2));
  CHECK(shares_storage(tail, x));
  CHECK(floats_of(tail) == Floats{37, 39});
}

TEST_CASE_FIXTURE(QuietFallback,
                  "interleaved and repeated views in a written list are all written") {
  const Tensor x = kr::ones({4}, DType::float32, device);
  const Tensor even = kr::slice(x, 0, 0, 4, 2);
  kr::Operator("probe::double_each_")
      .call<void>(kr::TensorList{even, kr::slice(x, 0, 1, 4, 2), even});
  CHECK(floats_of(x) == Floats{4, 2, 4, 2});
}

TEST_CASE_FIXTURE(QuietFallback,
                  "an argument that is resized on the host is resized on the device") {
  const Tensor out = kr::empty({0}, DType::float32, device);
  CHECK(kr::Operator("probe::three_sevens").call(out).is(out));
  CHECK(kr::text(out) == "float32[3]@deferred");
  CHECK(floats_of(out) == Floats{7, 7, 7});
}

TEST_CASE("the fallback warns once for each operator and device, unless it is allowed") {
  const Warnings warnings;
  const Tensor x = counting({2}).to(test_device("deferred"));
  {
    const kr::Scope allowed({.fallback = kr::Fallback::allow});
    kr::erf(x);
  }
  CHECK(warnings.texts.empty());

  kr::erf(kr::erf(x));
  kr::erf(x.to(test_device("deferred:1")));
  REQUIRE(warnings.texts.size() == 2);
  CHECK(warnings.texts[0] == Contains("aten::erf has no kernel for deferred,"));
  CHECK(warnings.texts[1] == Contains("aten::erf has no kernel for deferred:1,"));
}

TEST_CASE("the fallback can be forbidden") {
  const Tensor x = counting({2}).to(test_device("deferred"));
  const kr::Scope strict({.fallback = kr::Fallback::error});
  CHECK(error_of([&] { kr::exp(x); }) == Contains("aten::exp: there is no kernel for deferred"));
}

TEST_CASE("a device with no data cannot fall back") {
  const Tensor x = kr::empty({2}, DType::float32, test_device("hollow"));
  CHECK(error_of([&] { kr::Operator("probe::tail").call(x); }) ==
        Contains("no elements to copy to the host"));
}
