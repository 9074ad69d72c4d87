// Expected texts are what PyTorch 2.12.1's TorchScript gives. tests/parity compares many more.
#include "script/builtins.hpp"

#include "graph_builder.hpp"
#include "support/scratch_folder.hpp"

#include <algorithm>
#include <cmath>

namespace keyrail::script {
namespace {

Datum list(Data items) { return Datum::new_list(std::move(items)); }

std::string result(std::string_view name, const Data& arguments) {
  try {
    return to_text(evaluate(*find_builtin(name), arguments));
  } catch (const Error& error) {
    return "error: " + error.message();
  }
}

TEST_CASE("division rounds down, and never traps") {
  CHECK(result("aten::divmod", {7, -2}) == "(-4, -1)");
  CHECK(result("aten::divmod", {7.5, -2.0}) == "(-4., -0.5)");
  CHECK(result("aten::floordiv", {1.0, 0.1}) == "10.");
  CHECK(result("aten::div", {7, 0}) == "inf");
  CHECK(result("aten::remainder", {7, 0}) == "error: integer division or modulo by zero");
  CHECK(result("aten::floordiv", {INT64_MIN, -1}) == "-9223372036854775808");
  CHECK(result("aten::remainder", {INT64_MAX - 1, INT64_MAX}) == "9223372036854775806");
}

TEST_CASE("numbers wrap, round and print as in TorchScript") {
  CHECK(result("aten::mul", {INT64_MAX, 3}) == "9223372036854775805");
  CHECK(result("aten::__lshift__", {1, 65}) == "2");
  CHECK(result("aten::pow", {2, 3}) == "8.");
  CHECK(result("aten::round", {2.5}) == "2.");
  CHECK(result("aten::str", {list({0.1, 1e16, 1e22, 1e-7})}) ==
        "[0.10000000000000001, 10000000000000000., 1e+22, 9.9999999999999995e-08]");
  CHECK(
      result("aten::percentFormat", {"%d %e %E %c%%", Datum::new_tuple({2.7, 1234.5, 2.0, 65})}) ==
      "2 1.234500e+03 2.000000E+00 A%");
  CHECK(result("aten::percentFormat", {"%f", -500 / 7.0}) == "-71.428574");
  CHECK(result("aten::hash", {Datum::new_tuple({1, 2})}) == "175247769363");
}

TEST_CASE("a conversion that has no answer is an error") {
  CHECK(result("aten::Int", {1e30}) == "error: cannot convert the float 1e+30 to a 64-bit integer");
  CHECK(result("aten::Int", {"1.5"}) == "error: invalid literal for int(): '1.5'");
  CHECK(result("aten::tensor", {list({list({1}), list({2, 3})}), {}, {}, false}) ==
        "error: expected a sequence of length 1, got 2");
  CHECK(result("aten::mul.list", {list({0}), int64_t{1} << 40U}).starts_with("error: a string or"));
}

TEST_CASE("a dict keeps the order of its entries through removals") {
  const Datum dict = Datum::new_dict();
  for (const char* key : {"c", "a", "b", "a"}) {
    dict.dict().set(key, dict.dict().size());
  }
  dict.dict().remove("c");
  dict.dict().set("c", 9);
  CHECK(to_text(dict) == "{a: 3, b: 2, c: 9}");
}

TEST_CASE("a value of any depth is freed, and one past the limit is not printed") {
  Datum chain;
  for (int i = 0; i < 1'000'000; ++i) {
    chain = list({chain});
  }
  CHECK(error_of([&] { to_text(chain); }) == Contains("nests more than 200 deep"));
}

TEST_CASE("each built-in answers or fails with an Error, whatever it is given") {
  const auto sample = [](uint64_t index) -> Datum {
    const Data samples = {Datum(),
                          true,
                          0,
                          -1,
                          2,
                          INT64_MIN,
                          INT64_MAX,
                          0.5,
                          NAN,
                          "",
                          "a {} %d",
                          list({}),
                          list({3, 1}),
                          list({"b", 1, Datum()}),
                          Datum::new_tuple({list({1})}),
                          Datum::new_dict(),
                          Device(),
                          Tensor::of<float>({1, 2}),
                          Tensor::of<int64_t>({1}, {}),
                          Datum::new_object(module_class("M", {}), {})};
    return samples[index % samples.size()];
  };
  uint64_t state = 1;
  size_t answers = 0;
  for (const Builtin* builtin : list_builtins()) {
    INFO(std::string(builtin->name));
    const auto& signatures = signatures_of(builtin->name.substr(0, builtin->name.find('.')));
    const auto own = std::ranges::find(signatures, builtin, &Signature::builtin);
    REQUIRE(own != signatures.end());
    for (int round = 0;
         round < 150 && builtin->name != "prim::Print" && builtin->name != "aten::warn"; ++round) {
      Data arguments(round == 0 ? 0 : own->parameters.size() + (own->rest ? 1 : 0));
      for (size_t i = 0; i < arguments.size(); ++i) {
        // Most rounds keep to the declared types, so that they get past the first check.
        for (int tries = round % 4 == 0 ? 1 : 30; tries > 0; --tries) {
          state = state * 6364136223846793005U + 1442695040888963407U;
          arguments[i] = sample(state >> 33U);
          const Bindings loose = {{"t", {}}, {"k", {}}, {"v", {}}};
          if (i >= own->parameters.size() ||
              is_instance(arguments[i], substitute(own->parameters[i].type, loose))) {
            break;
          }
        }
      }
      answers += result(builtin->name, arguments).starts_with("error: ") ? 0 : 1;
    }
  }
  CHECK(answers > 10'000);
}

TEST_CASE("the built-ins are those that saved programs may name") {
  std::string names;
  for (const Builtin* builtin : list_builtins()) {
    names += text(builtin->name, "\n");
  }
  // A new one is added to that file. None is ever taken out.
  CHECK(names == content_of(KEYRAIL_FIXTURES "/saved/builtins.txt"));
}

TEST_CASE("types unify to the narrowest that holds both, or not at all") {
  const Type integer = TypeKind::integer;
  const Type none = TypeKind::none;
  const auto unified = [](const Type& a, const Type& b) {
    return unify(a, b) ? to_text(*unify(a, b)) : "nothing";
  };
  CHECK(unified(none, integer) == "Optional[int]");
  CHECK(unified(Type::tuple({integer, none}), Type::tuple({none, integer})) ==
        "Tuple[Optional[int], Optional[int]]");
  CHECK(unified(integer, TypeKind::real) == "nothing");
  CHECK(unified(Type::list(integer), Type::list(Type::optional(integer))) == "nothing");
  CHECK(to_text(Type::either({none, integer, TypeKind::number, TypeKind::string})) ==
        "Union[number, str, NoneType]");
  CHECK(to_text(*without(Type::optional(TypeKind::number), integer)) == "Optional[float]");
}

TEST_CASE("no comparison of the language takes a tensor, which is left to the operators") {
  for (const Signature& signature : signatures_of("aten::eq")) {
    Bindings bindings;
    CHECK_FALSE(match(signature.parameters[0].type, TypeKind::tensor, bindings));
  }
}

}  // namespace
}  // namespace keyrail::script
