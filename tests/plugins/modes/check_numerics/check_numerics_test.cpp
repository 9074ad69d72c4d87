#include <keyrail/keyrail.hpp>

#include "support/checks.hpp"

#include <cmath>

using kr::DType;
using kr::Tensor;

namespace {

const doctest::String passes = "(nothing was thrown)";

doctest::String verdict(const std::function<void()>& body, const std::string& options = "") {
  const kr::ModeGuard checking("check_numerics:" + options);
  return error_of(body);
}

Tensor floats(kr::List<float> numbers) { return Tensor::of<float>(numbers); }

}  // namespace

TEST_CASE("the first NaN or infinity from finite inputs is an error, on any device and level") {
  kr::add_search_folder(DEFERRED_FOLDER);
  const kr::Scope scope({.fallback = kr::Fallback::allow});
  for (const char* device : {"cpu", "deferred"}) {
    for (const char* level : {"level=function", "level=dispatch"}) {
      const Tensor x = kr::t(Tensor::of<float>({1, 2, -3, 4, 0, 6}, {2, 3}).to(kr::Device(device)));
      CHECK(verdict([&] { kr::exp(x); }, level) == passes);
      const doctest::String error = verdict([&] { kr::neg(kr::log(x)); }, level);
      CHECK(error == Contains("aten::log: made an infinity from finite inputs\n"
                              "  call: aten::log(float32[3, 2])\n"));
      CHECK(error == Contains(" is -inf at [1, 1]; 2 of its 6 numbers are not finite"));
      CHECK(verdict([&] { kr::sqrt_(x); }, level) == Contains("made a NaN from finite inputs"));
    }
  }
}

TEST_CASE("a norm of infinite order has finite inputs") {
  const Tensor apart = kr::Tensor::of<float>({3e38F, -3e38F}, {2, 1});
  CHECK(verdict([&] { kr::Operator("aten::pdist").call(apart, double{INFINITY}); }) ==
        Contains("made an infinity from finite inputs"));
}

TEST_CASE("what comes from a NaN or an infinity among the inputs passes") {
  const Tensor masked = floats({1, -INFINITY});
  CHECK(verdict([&] { kr::sub(masked, masked); }) == passes);
  CHECK(verdict([&] { kr::cat({floats({1}), masked}); }) == passes);
  CHECK(verdict([&] { kr::fill_(floats({1}), -INFINITY); }) == passes);
  CHECK(verdict([&] { kr::mul_(floats({NAN}), 2); }, "level=dispatch") == passes);
}

TEST_CASE("memory that was never written is neither an input nor a result") {
  const auto leave_nan_behind = [] { kr::full({4}, NAN, DType::float32); };
  CHECK(verdict([&] {
          leave_nan_behind();
          kr::empty({4}, DType::float32);
        }) == passes);
  CHECK(verdict([] { kr::log_out(floats({NAN}), floats({0})); }) == Contains("made an infinity"));
  CHECK(verdict([] { kr::Operator("aten::log_normal_").call(floats({NAN}), 1000.0, 1.0); }) ==
        Contains("made an infinity"));
  const Tensor half = floats({NAN}).to(DType::float16);
  CHECK(verdict([&] { kr::copy_(half, floats({1e6})); }) == Contains("aten::copy_: made an inf"));
}

TEST_CASE("a cast that overflows is caught, and a view of other bits is not") {
  CHECK(verdict([] { kr::to(floats({1e6}), DType::float16); }) == Contains("float16[1] is inf"));
  const Tensor bits = Tensor::of<int32_t>({0x7fc00000});
  CHECK(verdict([&] { kr::Operator("aten::view.dtype").call(bits, DType::float32); }) == passes);
}

TEST_CASE("infinities can be allowed, and operators ignored") {
  const auto body = [] { kr::mul(kr::log(floats({0})), 0); };
  CHECK(verdict(body, "infinities=allow") ==
        Contains("aten::mul.Tensor: made a NaN from inputs with no NaN"));
  CHECK(verdict(body, "ignore=exp|log") == passes);
}

TEST_CASE("tensors with no elements to read pass") {
  CHECK(verdict([] { kr::log(kr::zeros({3}, DType::float32, "meta")); }) == passes);
  CHECK(verdict([] { kr::log(kr::zeros({0, 3}, DType::float32)); }) == passes);
}
