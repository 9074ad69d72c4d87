// What a later core may hand to code that was built today.
#include "support/checks.hpp"

#include <keyrail/closure.hpp>
#include <keyrail/inspect.hpp>
#include <keyrail/scope.hpp>

TEST_CASE("an unknown status is a failure") {
  CHECK(error_of([] { kr::check(3); }) == Contains("returned 3, which is no known status"));
  CHECK(error_of([] { kr::check(-1); }) == Contains("returned -1, which is no known status"));
}

TEST_CASE("an unknown kind of error crosses to C as it is") {
  CHECK(kr::guarded([] { kr::fail(static_cast<kr::ErrorKind>(77), "later"); }) == KR_FAILED);
  CHECK(kr::guarded([] { kr::check(KR_FAILED); }) == KR_FAILED);
  CHECK(kr::api().last_error()->kind == 77);
}

TEST_CASE("a tensor of an unknown dtype can be described, but not measured or read") {
  const kr::Tensor known = kr::Tensor::of<float>({1, 2});
  kr_tensor later = *known.raw();
  later.dtype = 40;
  kr_tensor* const raw = &later;
  const kr::Tensor& x = kr::Tensor::borrow(raw);

  CHECK(kr::text(x) == "unknown dtype[2]");
  CHECK((!kr::is_integer(x.dtype()) && !kr::is_floating(x.dtype())));
  CHECK(error_of([&] { x.nbytes(); }) == Contains("the dtype numbered 40 is unknown"));
  CHECK(error_of([&] { x.storage_offset(); }) == Contains("the dtype numbered 40 is unknown"));
  CHECK(error_of([&] { x.restrided({1}, {1}, 1); }) == Contains("numbered 40 is unknown"));
  CHECK(error_of([&] { x.data<float>(); }) == Contains("got unknown dtype"));
}

TEST_CASE("a value of an unknown kind is read as nothing else") {
  const kr_value later{.kind = 40, .size = 0, .as = {.integer = 1}};
  CHECK(kr::describe(later) == "an unknown kind of value");
  CHECK(error_of([&] { kr::unbox<kr::Scalar>(later); }) == Contains("an unknown kind of value"));
  CHECK(error_of([&] { kr::unbox<kr::Operand>(later); }) == Contains("an unknown kind of value"));
  CHECK(error_of([&] { kr::unbox<kr::Tensor>(later); }) == Contains("an unknown kind of value"));
}

TEST_CASE("an unknown member of an enumeration is named so") {
  CHECK(kr::name_of(static_cast<kr::PluginStatus>(40)) == "unknown");
  CHECK(kr::name_of(static_cast<kr::Provision>(40)) == "unknown");
  CHECK(kr::name_of(static_cast<kr::RouteKind>(40)) == "unknown");
  CHECK(kr::name_of(static_cast<kr::StepKind>(40)) == "unknown");
}

TEST_CASE("a scope keeps the settings of a longer one around it") {
  struct Later {
    kr_scope known;
    uint64_t setting;
  } outer{.known = {}, .setting = 42};
  outer.known.struct_size = sizeof(outer);
  const kr_scope* const before = kr::api().swap_scope(&outer.known);
  {
    const kr::Scope scope({.threads = 3});
    Later inner{};
    REQUIRE(kr::api().scope()->struct_size == sizeof(inner));
    std::memcpy(&inner, kr::api().scope(), sizeof(inner));
    CHECK(inner.known.threads == 3);
    CHECK(inner.setting == 42);
  }
  kr::api().swap_scope(before);
}

TEST_CASE("a call with more results than fit is an error") {
  auto op = kr::sized<kr_operator>();
  op.result_count = KR_MAX_RESULTS + 1;
  auto raw = kr::sized<kr_call>();
  raw.op = &op;
  std::array<kr_value, KR_MAX_RESULTS + 1> slots{};
  CHECK(error_of([&] { kr::Call(&raw, nullptr, slots.data()).take_slots(); }) ==
        Contains("at most 16 results, not 17"));
}
