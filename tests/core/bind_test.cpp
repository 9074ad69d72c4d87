// The extension "bind".
#include <keyrail/bind.h>

#include "test_plugins.hpp"

using kr::DType;
using kr::Tensor;

namespace {

const kr_bind_api& table() {
  return *static_cast<const kr_bind_api*>(kr::api().extension(KR_BIND_EXTENSION));
}

using Binding = std::unique_ptr<kr_binding, decltype(kr_bind_api::release)>;

Binding bound(const char* op, const std::vector<kr_value>& args, const Tensor& destination) {
  const kr_value result = kr::box(destination);
  kr_binding* binding = nullptr;
  kr::check(table().bind(kr::Operator(op).raw(), args.data(), &result, &binding));
  return {binding, table().release};
}

int shapes_run = 0;

// `bound::twice` fills its destination, `bound::stray` replaces it, and both fail on a zero.
void install_once() {
  static const bool done = [] {
    install("bound", R"("provides": {"operators": ["bound"], "kernels": ["cpu"]})",
            [](kr::Plugin& plugin) {
              const auto shape = [](kr::Shapes& out, const Tensor& x) {
                ++shapes_run;
                out.add(x.sizes(), x.dtype());
              };
              const auto twice = [](const Tensor& out, const Tensor& x) {
                if (number_in(x) == 0) {
                  kr::fail(kr::ErrorKind::value, "a zero");
                }
                *out.data<float>() = 2 * number_in(x);
              };
              const auto stray = [](const kr::Call& call, const Tensor& /*out*/, const Tensor& x) {
                kr::store(call.slots()[0], number(-number_in(x)));
              };
              for (const char* name : {"twice", "stray"}) {
                plugin.add_operator(kr::text("bound::", name, "(Tensor x) -> Tensor"),
                                    {.shape_rule = kr::closure(shape)});
              }
              plugin.kernels("cpu").add("bound::twice(Tensor x) -> Tensor", twice,
                                        {.flags = KR_KERNEL_REAL_TIME});
              plugin.kernels("cpu").add("bound::stray(Tensor x) -> Tensor", stray);
            });
    return true;
  }();
  REQUIRE(done);
}

}  // namespace

TEST_CASE("a bound call runs only its kernel, on the memory that its tensors have then") {
  install_once();
  float first = 3;
  float second = 0;
  const kr::Storage storage = kr::Storage::wrap({}, &first, sizeof(float), 0, nullptr);
  const Tensor out = number(0);
  const Tensor x = Tensor::over(storage, DType::float32, {1});
  const Binding binding = bound("bound::twice", {kr::box(x)}, out);
  REQUIRE(binding);
  CHECK(binding->flags == KR_KERNEL_REAL_TIME);
  const int shapes_before = shapes_run;
  Lines seen;
  const kr::ModeGuard watching = record("mode", kr::Level::dispatch, seen);

  CHECK(table().run(binding.get()) == KR_OK);
  CHECK(number_in(out) == 6);
  table().redirect(storage.raw(), &second);
  CHECK(error_of([&] { kr::check(table().run(binding.get())); }) == "bound::twice: a zero");
  second = 5;
  CHECK(table().run(binding.get()) == KR_OK);
  CHECK(number_in(out) == 10);
  CHECK(shapes_run == shapes_before);
  CHECK(seen.empty());
}

TEST_CASE("a bound kernel that gives another tensor is reported") {
  install_once();
  const Tensor x = number(4);
  const Binding binding = bound("bound::stray", {kr::box(x)}, number(0));
  for (int run = 0; run < 2; ++run) {
    CHECK(table().run(binding.get()) == KR_DECLINED);
    CHECK(number_in(kr::unbox<Tensor>(binding->results[0])) == -4);
  }
}

TEST_CASE("only a kernel with a destination that fits can be bound") {
  install_once();
  const Tensor x = number(1);
  CHECK(!bound("bound::twice", {kr::box(x)}, Tensor::empty({2}, DType::float32)));
  CHECK(!bound(inc2().raw()->name, {kr::box(x)}, number(0)));
}
