// What the comments in the C headers promise, where no test of a feature shows it.
#include <keyrail/bind.h>
#include <keyrail/subclass.h>

#include "test_plugins.hpp"

namespace {

template <class Table>
const Table& extension(const char* name) {
  return *static_cast<const Table*>(kr::api().extension(name));
}

void count(void* times) { ++*static_cast<int*>(times); }

}  // namespace

TEST_CASE("what a function takes over is released once when it has nowhere to put its result") {
  int released = 0;
  float element = 0;
  CHECK(kr::api().storage_wrap(kr::Device().raw(), &element, sizeof(element), 0, count, &released,
                               nullptr) == KR_FAILED);
  CHECK(released == 1);

  auto instance = kr::sized<kr_mode_instance>();
  instance.handler = {extension<kr_subclass_api>(KR_SUBCLASS_EXTENSION).default_override,
                      &released};
  instance.destroy = count;
  CHECK(kr::api().mode_wrap("lost", &instance, nullptr) == KR_FAILED);
  CHECK(released == 2);
}

TEST_CASE("the functions for handlers and types fail for a NULL that they cannot take") {
  const auto& subclass = extension<kr_subclass_api>(KR_SUBCLASS_EXTENSION);
  kr_value value{};
  CHECK(kr::api().proceed(nullptr, &value, &value) == KR_FAILED);
  CHECK(kr::api().decompose(nullptr, &value, &value) == KR_FAILED);
  CHECK(subclass.run_default_override(0, nullptr, &value, &value) == KR_FAILED);
  CHECK(subclass.wrap_results(nullptr, nullptr, 1) == KR_FAILED);

  auto type = kr::sized<kr_type_def>();
  type.name = "listless";
  type.operator_count = 1;
  uint32_t type_number = 0;
  CHECK(kr::api().add_type(nullptr, &type, &type_number) == KR_FAILED);

  const kr::Operator& composite = inc2();
  const kr::Tensor x = number(1);
  const kr_value argument = kr::box(x);
  const kr::ModeGuard mode = enter(kr::Level::function, [&](kr::Call& call) {
    CHECK(kr::api().decompose(call.raw(), nullptr, &value) == KR_FAILED);
    CHECK(kr::api().decompose(call.raw(), &argument, nullptr) == KR_FAILED);
    return call.proceed();
  });
  CHECK(number_in(composite.call(x)) == 3);
}

TEST_CASE("a route whose size was not set is refused") {
  kr_route route{};
  const auto find = [&] {
    kr::check(kr::api().find_route(inc().raw(), kr::Device().raw(), KR_ALL_DTYPES, &route));
  };
  CHECK(error_of(find) == Contains("sizeof(kr_route)"));
}

TEST_CASE("each run of a bound call changes the version of its destination") {
  const auto& table = extension<kr_bind_api>(KR_BIND_EXTENSION);
  const kr::Tensor x = number(1);
  const kr::Tensor out = number(0);
  const kr_value argument = kr::box(x);
  const kr_value destination = kr::box(out);
  kr_binding* binding = nullptr;
  REQUIRE(table.bind(inc().raw(), &argument, &destination, &binding) == KR_OK);
  const uint64_t before = out.storage().version();
  CHECK(table.run(binding) == KR_OK);
  CHECK(out.storage().version() != before);
  table.release(binding);
}

TEST_CASE("no mode sees the calls that a plugin makes as it starts") {
  inc();
  const kr::Tensor x = number(1);
  float warmed = 0;
  install("warming", R"("provides": {"operators": ["warming"]})",
          [&](kr::Plugin& /*plugin*/) { warmed = number_in(inc().call(x)); });
  Lines seen;
  const kr::ModeGuard function = record("function", kr::Level::function, seen);
  const kr::ModeGuard dispatch = record("dispatch", kr::Level::dispatch, seen);
  kr::load_plugin("warming");
  CHECK(warmed == 2);
  CHECK(seen.empty());
  inc().call(x);
  CHECK(seen == Lines{"function toy::inc", "dispatch toy::inc"});
}

TEST_CASE("a schema that cannot be read is an error in a plugin for this version") {
  install("misspelt", R"("provides": {"kernels": ["nowhere"]})", [](kr::Plugin& plugin) {
    plugin.kernels("nowhere").add("toy::inc(Tensr self) -> Tensor",
                                  [](const kr::Tensor& x) { return x; });
  });
  CHECK(error_of([] { kr::load_plugin("misspelt"); }) == Contains("there is no type Tensr"));
}
