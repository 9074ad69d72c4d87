// The rules of function overrides. The core's suite has the order of types and the depth limit.
#include "support/checks.hpp"

#include <keyrail/keyrail.hpp>
#include <keyrail/overrides.hpp>
#include <keyrail/print.hpp>

extern "C" int use_a_subclass_from_c(kr_tensor* plain);

using kr::Tensor;
using kr::TensorType;
using Floats = std::vector<float>;
using Lines = std::vector<std::string>;

namespace {

Lines seen;

Tensor plain() { return Tensor::of<float>({1, 2}); }
Tensor of(TensorType type) { return kr::as_subclass(plain(), type); }

template <class Handler>
TensorType handled_by(const std::string& name, const Handler& handler, TensorType base = {}) {
  return TensorType::define({.name = name, .base = base, .override = kr::closure(handler)});
}

TensorType usual(const std::string& name) { return handled_by(name, kr::default_override()); }

TensorType declining(const std::string& name, TensorType base = {}) {
  const auto handler = [name](kr::Call& call) {
    seen.push_back(name);
    return call.decline();
  };
  return handled_by(name, handler, base);
}

kr::Results refuse(kr::Call& call) { kr::fail(kr::ErrorKind::index, "saw ", call.op().name()); }

struct Refusing : kr::Mode {
  kr::Results handle(kr::Call& call) override { return refuse(call); }
  kr::Level level() const override { return kr::Level::function; }
};

Tensor twice(const Tensor& x) {
  static const kr::Operator self = kr::define_function("my::twice(Tensor x) -> Tensor", twice);
  return kr::has_override_unary(x) ? kr::handle_override(self, x) : x + x;
}

}  // namespace

TEST_CASE("candidates come in signature order, with lists and out=, and each type once") {
  const Tensor a = of(declining("A"));
  const Tensor b = of(declining("B"));
  const Tensor out = of(declining("Out"));
  seen.clear();
  const auto error = error_of([&] { kr::cat_out(out, {b, plain(), a, b}); });
  CHECK(seen == Lines{"B", "A", "Out"});
  CHECK(error == Contains("aten::cat.out: no implementation takes these types: B, A, Out"));
  CHECK(kr::as_subclass(out, {}).to_vector<float>() == Floats{1, 2});
}

TEST_CASE("a call may have many types, each of which goes before its base") {
  const TensorType b = declining("B");
  std::vector<Tensor> tensors{of(declining("A")), of(b)};
  for (const char* name : {"B1", "B2", "B3", "B4"}) {
    tensors.push_back(of(declining(name, b)));
  }
  CHECK(error_of([&] { kr::cat(tensors); }) == Contains("types: A, B1, B2, B3, B4, B"));
}

TEST_CASE("the first handler that does not decline gives the result") {
  const auto seven = [](kr::Call&) { return kr::Results(Tensor::of<float>({7})); };
  seen.clear();
  const Tensor result =
      kr::cat({of(declining("A")), of(handled_by("Seven", seven)), of(declining("B"))});
  CHECK(result.to_vector<float>() == Floats{7});
  CHECK(seen == Lines{"A"});
}

TEST_CASE("a handler's error reaches the caller, through + and == too") {
  const Tensor failing = of(handled_by("Failing", refuse));
  const Tensor willing = of(handled_by("Willing", [](kr::Call& call) { return call.proceed(); }));
  CHECK(error_of([&] { failing + willing; }) == Contains("saw aten::add"));
  try {
    (void)(failing == willing);
    FAIL("nothing was thrown");
  } catch (const kr::Error& error) {
    CHECK(error.kind() == kr::ErrorKind::index);
    CHECK(error.message() == "saw aten::eq.Tensor");
    CHECK(error.plugin() == "Failing");
  }
}

TEST_CASE("the default handler wraps every result, with the leading argument's metadata") {
  const TensorType type = usual("Length");
  const Tensor x = kr::as_subclass(plain(), type, {{"unit", "metre"}});
  const Tensor sum = plain() + x;
  CHECK(sum.to_vector<float>() == Floats{2, 4});
  const auto [values, indices] = kr::sort(x, 0, false);
  for (const Tensor& result : {sum, values, indices, kr::unbind(x)[1]}) {
    CHECK(TensorType::of(result) == type);
    CHECK(kr::metadata_of<std::string_view>(result, "unit") == "metre");
  }
  CHECK(kr::neg_(x).is(x));

  const Tensor target = plain();
  CHECK(TensorType::of(kr::add_(target, x)) == type);
  CHECK(TensorType::of(target) == TensorType());
}

TEST_CASE("the default handler declines unless its type derives from every type present") {
  const TensorType base = usual("Base");
  const TensorType left = TensorType::define({.name = "Left", .base = base});
  const TensorType right = TensorType::define({.name = "Right", .base = base});
  CHECK(TensorType::of(of(base) + of(left)) == left);
  CHECK(TensorType::of(of(left) + of(base)) == left);
  CHECK(error_of([&] { of(left) + of(right); }) == Contains("these types: Left, Right"));
  CHECK(error_of([&] { of(base) + of(declining("Own", base)); }) == Contains("Own, Base"));
}

TEST_CASE("a handler can end in the default one, also for a type that inherits it") {
  static TensorType type;
  type = handled_by("Noting", [](kr::Call& call) {
    seen.emplace_back(call.op().name());
    return kr::default_override(call, type);
  });
  const TensorType derived = TensorType::define({.name = "Derived", .base = type});
  seen.clear();
  CHECK(TensorType::of(kr::hardswish(of(derived))) == derived);
  CHECK(seen == Lines{"aten::hardswish"});
}

TEST_CASE("has_override is true for types with a handler and under a function mode, while on") {
  const Tensor typed = of(usual("Typed"));
  const Tensor parameter = of(TensorType::define({.name = "Parameter"}));
  const std::vector<Tensor> list{plain(), typed};
  CHECK(kr::has_override_unary(typed));
  CHECK(kr::has_override(list));
  CHECK(kr::has_override_variadic(1, "text", kr::Value(typed)));
  CHECK_FALSE(kr::has_override_variadic(plain(), parameter, Tensor(), 1.5, "text", list));
  CHECK_FALSE(kr::has_override({plain(), parameter}));
  {
    const kr::ExcludeKeys off(KR_KEY_OVERRIDE);
    CHECK_FALSE(kr::has_override_unary(typed));
  }
  const kr::ModeGuard mode("refusing", std::make_unique<Refusing>());
  CHECK(kr::has_override_unary(1));
  const kr::ExcludeKeys off(KR_KEY_FUNCTION_MODE | KR_KEY_OVERRIDE);
  CHECK_FALSE(kr::has_override_unary(typed));
}

TEST_CASE("a user's function joins the protocol through handle_override") {
  const TensorType type = usual("Usual");
  CHECK(twice(plain()).to_vector<float>() == Floats{2, 4});
  CHECK(twice(of(type)).to_vector<float>() == Floats{2, 4});
  CHECK(TensorType::of(twice(of(type))) == type);
  CHECK(error_of([] { twice(of(handled_by("Failing", refuse))); }) == Contains("saw my::twice"));
  CHECK(error_of([] { kr::handle_override(kr::Operator("aten::neg"), plain()); }) ==
        Contains("no argument overrides"));

  const Tensor x = plain();
  const kr::ModeGuard mode("refusing", std::make_unique<Refusing>());
  CHECK(error_of([&] { twice(x); }) == Contains("saw my::twice"));
}

TEST_CASE("every operator can be overridden, by each of its tensors and by a function mode") {
  const std::vector<Tensor> typed{of(handled_by("Failing", refuse))};
  const std::vector<kr::Operator> all = kr::overridable_functions();
  CHECK(all.size() >= kr::operators("aten").size());
  for (const kr::Operator op : all) {
    const std::string expected = kr::text("saw ", op.name());
    const size_t count = op.arguments().size();
    for (size_t i = 0; i < count; ++i) {
      if (std::string_view(op.arguments()[i]->type).starts_with("Tensor")) {
        std::vector<kr_value> args(count);
        const bool is_list = ((op.arguments()[i]->kinds >> KR_KIND_TENSOR_LIST) & 1U) != 0;
        args[i] = is_list ? kr::box(kr::TensorList(typed)) : kr::box(typed[0]);
        CHECK(error_of([&] { op.call_boxed(args); }) == Contains(expected.c_str()));
      }
    }
    const kr::ModeGuard mode("refusing", std::make_unique<Refusing>());
    CHECK(error_of([&] { op.call_boxed(std::vector<kr_value>(count)); }) ==
          Contains(expected.c_str()));
  }
}

TEST_CASE("a tensor's methods can be overridden, also where they have nothing to change") {
  const Tensor x = of(handled_by("Failing", refuse));
  CHECK(error_of([&] { x.to(x.dtype()); }) == Contains("saw aten::to"));
  CHECK(error_of([&] { x.to(x.device()); }) == Contains("saw aten::to"));
  CHECK(error_of([&] { x.contiguous(); }) == Contains("saw aten::contiguous"));
  CHECK(error_of([&] { x.item(); }) == Contains("saw aten::item"));
  CHECK(kr::to_string(x) == "Failing([1., 2.])");
}

TEST_CASE("as_subclass shares the storage, and keeps metadata between related types") {
  const TensorType base = usual("Base");
  const TensorType derived = TensorType::define({.name = "Derived", .base = base});
  const Tensor source = plain();
  const Tensor x = kr::as_subclass(source, base, {{"a", 1}, {"b", kr::IntList{2, 3}}});
  CHECK(x.bytes() == source.bytes());
  CHECK(TensorType::of(source) == TensorType());
  CHECK(kr::to_string(kr::as_subclass(x, derived, {{"a", 5}})) ==
        "Derived([1., 2.], a=5, b=[2, 3])");
  CHECK(kr::to_string(kr::wrap_like(Tensor::of<float>({9}), x)) == "Base([9.], a=1, b=[2, 3])");
  CHECK(kr::metadata_of(kr::as_subclass(x, usual("Other"))).empty());
  CHECK(error_of([&] { kr::metadata_of(x, "c"); }) == Contains("Base has no metadata \"c\""));
  CHECK(error_of([&] { kr::as_subclass(x, {}, {{"a", 1}}); }) == Contains("a plain tensor"));
}

TEST_CASE("a wrapper stands for what it holds, and is not written through") {
  static TensorType type;
  const auto dispatch = [](kr::Call& call) {
    return kr::call_unwrapped(
        call, type, [](const Tensor& x) { return kr::metadata_of<Tensor>(x, "half") * 2; });
  };
  type = TensorType::define({.name = "Doubled", .dispatch = kr::closure(dispatch)});
  const Tensor x = kr::make_wrapper(type, {2}, {}, kr::DType::float32, {}, {{"half", plain()}});
  CHECK((x + 1).to_vector<float>() == Floats{3, 5});
  CHECK(kr::cat({plain(), x}).to_vector<float>() == Floats{1, 2, 2, 4});
  CHECK(kr::clone(x).to_vector<float>() == Floats{2, 4});
  CHECK(error_of([&] { kr::neg_(x); }) == Contains("Doubled is read-only"));
  CHECK(error_of([&] { kr::as_subclass(x, {}); }) == Contains("has no storage to share"));
}

TEST_CASE("the protocol is reachable from C") { CHECK(use_a_subclass_from_c(plain().raw()) == 0); }
