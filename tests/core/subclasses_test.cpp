// Function overrides, wrappers, and the keys that plugins add, with names among them.
#include "test_plugins.hpp"

using kr::Level;
using kr::Tensor;

namespace {

Lines seen;

kr_closure noting(const std::string& label, bool declines) {
  return kr::closure([label, declines](kr::Call& call) {
    seen.push_back(label);
    return declines ? call.decline() : call.proceed();
  });
}

uint32_t add_type(const char* name, kr_type_def def) {
  def.struct_size = sizeof(def);
  def.name = name;
  uint32_t number = 0;
  kr::check(kr::api().add_type(nullptr, &def, &number));
  return number;
}

uint32_t overriding(const char* name, uint32_t base, bool declines = true) {
  kr_type_def def{};
  def.base = base;
  def.override = noting(name, declines);
  return add_type(name, def);
}

Tensor of_type(uint32_t type, const kr::Storage& storage = number(0).storage()) {
  const int64_t one = 1;
  const kr_tensor_desc desc{sizeof(desc), KR_FLOAT32, kr::Device().raw(), 1, &one, nullptr, 0,
                            type};
  kr_tensor* raw = nullptr;
  kr::check(kr::api().tensor_view(&desc, storage.raw(), 0, &raw));
  return Tensor::adopt(raw);
}

// A wrapper that stands for the number 10.
uint32_t wrapper(std::span<const char* const> claimed) {
  kr_type_def def{};
  def.dispatch = kr::closure([](kr::Call& call) {
    seen.push_back(kr::text("wrapper ", call.op().name()));
    return call.op().call(number(10));
  });
  def.operators = claimed.data();
  def.operator_count = claimed.size();
  return add_type("Ten", def);
}

kr_key_set install_key(const char* name, const char* before, const char* after) {
  install(name, kr::text(R"("provides": {"keys": [")", name, "\"]}"), [=](kr::Plugin& plugin) {
    plugin.add_key({name, before, after, noting(name, false)});
  });
  kr_key_set key = 0;
  kr::check(kr::api().find_key(name, &key));
  return key;
}

kr_key_set names_key() {
  static const kr_key_set key = install_key("names", nullptr, nullptr);
  return key;
}

}  // namespace

TEST_CASE("overrides are tried in argument order, each before its bases") {
  const uint32_t a = overriding("A", 0);
  const uint32_t b = overriding("B", 0);
  const uint32_t a1 = overriding("A1", a);
  const uint32_t a2 = overriding("A2", a);
  const auto order_of = [](const std::vector<Tensor>& tensors) {
    seen.clear();
    CHECK(error_of([&] { kr::Operator("aten::cat").call(tensors); }) ==
          Contains("aten::cat: no implementation takes these types: "));
    return seen;
  };
  CHECK(order_of({of_type(a), of_type(b), of_type(a), of_type(a1)}) == Lines{"A1", "A", "B"});
  CHECK(order_of({of_type(b), of_type(a), of_type(a1), of_type(a2)}) ==
        Lines{"B", "A1", "A2", "A"});
}

TEST_CASE("a type with no handler is plain, and a derived type inherits one") {
  kr_type_def derived{};
  derived.base = overriding("Base", 0, false);
  seen.clear();
  inc().call(of_type(add_type("Marker", {})));
  inc().call(of_type(add_type("Derived", derived)));
  CHECK(seen == Lines{"Base"});
}

TEST_CASE("a function mode that declines hands the call to the overrides") {
  const auto mode = enter(Level::function, [](kr::Call& call) { return call.decline(); });
  CHECK(number_in(inc().call(of_type(overriding("Willing", 0, false)))) == 1);
}

TEST_CASE("an override that calls itself ends in an error") {
  kr_type_def def{};
  def.override = kr::closure([](kr::Call& call) { return call.op().call_boxed(call.args()); });
  const Tensor endless = of_type(add_type("Endless", def));
  CHECK(error_of([&] { inc().call(endless); }) == Contains("more than 200 deep"));
  const kr::ExcludeKeys off(KR_KEY_OVERRIDE);
  CHECK(number_in(inc().call(endless)) == 1);
}

TEST_CASE("a wrapper sees the decomposition, after the modes, unless it claims the operator") {
  const auto mode = record("mode", Level::dispatch, seen);
  seen.clear();
  CHECK(number_in(inc2().call(of_type(wrapper({}), {}))) == 12);
  CHECK(seen == Lines{"mode toy::inc", "wrapper toy::inc", "mode toy::inc"});

  const char* const claimed[] = {"toy::inc2"};
  seen.clear();
  CHECK(number_in(inc2().call(of_type(wrapper(claimed), {}))) == 12);
  CHECK(seen == Lines{"mode toy::inc2", "wrapper toy::inc2"});
}

TEST_CASE("a wrapper never reaches a kernel, and only a wrapper lacks a storage") {
  const Tensor ten = of_type(wrapper({}), {});
  const kr::ExcludeKeys off(KR_KEY_WRAPPER);
  CHECK(error_of([&] { inc().call(ten); }) == Contains("wrapper type Ten reached a kernel"));
  CHECK(error_of([] { of_type(0, {}); }) == Contains("can lack a storage"));
  CHECK(error_of([] { of_type(wrapper({})); }) == Contains("has no storage"));
}

TEST_CASE("a call visits modes, overrides and keys in their stated order, each once") {
  const kr_key_set late = install_key("late", nullptr, "names");
  const kr_key_set early = install_key("early", "names", nullptr);
  names_key();
  const Tensor x = of_type(overriding("override", 0, false));
  x.set_names({"N"});
  kr::api().tensor_set_keys(x.raw(), late, 1);
  const auto dispatch = record("dispatch", Level::dispatch, seen);
  const auto function = record("function", Level::function, seen);

  seen.clear();
  kr::api().set_thread_keys(early, 1);
  inc2().call(x);
  kr::api().set_thread_keys(early, 0);
  CHECK(seen == Lines{"function toy::inc2", "override", "early", "names", "late",
                      "dispatch toy::inc", "dispatch toy::inc"});
}

TEST_CASE("names are checked, and wildcards alone are dropped with their key") {
  const kr_key_set key = names_key();
  const Tensor x = Tensor::empty({2, 3}, kr::DType::float32);
  x.set_names({"N", ""});
  CHECK(x.names() == Lines{"N", ""});
  CHECK(x.raw()->keys == key);

  CHECK(error_of([&] { x.set_names({"N"}); }) == Contains("expected 2 names"));
  CHECK(error_of([&] { x.set_names({"C", "C"}); }) == Contains("duplicate name \"C\""));
  CHECK(error_of([&] { x.set_names({"1a", "C"}); }) == Contains("invalid name \"1a\""));
  CHECK(error_of([&] { x.set_names({"\xc3\xa9", "C"}); }) == Contains("invalid name"));
  {
    const kr::ExcludeKeys off(key);
    CHECK(x.names() == Lines{"", ""});
  }
  CHECK(x.names() == Lines{"N", ""});

  x.set_names({"", "*"});
  CHECK(x.raw()->names == nullptr);
  CHECK(x.raw()->keys == 0);
}
