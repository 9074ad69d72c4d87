// What a method says that it takes and gives, and what it refuses.
#include "fixtures.hpp"

namespace {

using Strings = std::vector<std::string>;

Strings field_of(std::span<const kr_slot* const> slots, const char* kr_slot::*field) {
  Strings values;
  for (const kr_slot* slot : slots) {
    values.emplace_back(slot->*field);
  }
  return values;
}

template <class... Args>
doctest::String refusal(const std::string& name, const Args&... args) {
  return error_of([&] { load(name)(args...); });
}

kr::Tensor tokens(int64_t batch, int64_t length) {
  return ones({batch, length}).to(kr::DType::int64);
}

}  // namespace

TEST_CASE("slots have the paths and keys of the nested arguments and results") {
  const kr::Method forward = load("nested").method();
  CHECK(field_of(forward.inputs(), &kr_slot::path) ==
        Strings{"pair[0]", "pair[1][0]", "pair[1][1]", "table['b']", "table['a']", "scale"});
  CHECK(field_of(forward.inputs(), &kr_slot::key) == Strings{"", "", "", "b", "a", "scale"});
  CHECK(field_of(forward.outputs(), &kr_slot::path) == Strings{"output[0]", "output[1]['product']",
                                                               "output[1]['rest'][0]",
                                                               "output[1]['rest'][1]"});
  const kr_structure& table = *forward.raw()->parameters->children[1];
  CHECK(table.kind == KR_STRUCTURE_DICT);
  CHECK(table.first_slot == 3);
  CHECK(table.slot_count == 2);
}

TEST_CASE("named tuples and dataclasses name their members") {
  const auto last_path = [](const std::string& type, const std::string& context) {
    const kr::Model model =
        EditedModel("pt2/nested.pt2")
            .replace(R"(\"builtins.list\", \"context\": \"null\")",
                     kr::text(R"(\")", type, R"(\", \"context\": \")", context, R"(\")"))
            .replace(R"("treespec_namedtuple_fields": {})",
                     R"("treespec_namedtuple_fields": {"Pair": {"field_names": ["p", "q"]}})")
            .load();
    return std::string(model.method().outputs().back()->path);
  };
  CHECK(last_path("collections.namedtuple", "Pair") == "output[1]['rest'].q");
  CHECK(last_path("a.Record", R"([[\\\"u\\\", \\\"v\\\"], []])") == "output[1]['rest'].v");
  CHECK(last_path("collections.OrderedDict", "[5, 7]") == "output[1]['rest'][7]");
}

TEST_CASE("a complex number in the graph is an operand of arithmetic, and of nothing else") {
  EditedModel edited("pt2/nested.pt2");
  edited.replace(R"("other", "arg": {"as_int": 1})",
                 R"("other", "arg": {"as_complex": {"real": 1.0, "imag": 2.0}})");
  const kr::Output output = edited.load().method().run(inputs_of("nested"));
  CHECK(kr::imag(output[1]["rest"][0].tensor()).to_vector<float>() ==
        std::vector{-2.F, -2.F, -2.F});
  edited.replace("aten.sub.Tensor", "aten.fmod.Tensor");
  CHECK(edited.load_error() == Contains("'as_complex' are not supported"));
}

TEST_CASE("slots tell dtypes, dynamic sizes, fixed values and writes") {
  const kr::Method transformer = load("transformer").method();
  const kr_slot& first = *transformer.inputs()[0];
  CHECK(first.dtype == KR_INT64);
  CHECK(Ints(first.sizes, first.sizes + first.ndim) == Ints{KR_DYNAMIC_SIZE, KR_DYNAMIC_SIZE});
  CHECK(first.flags == 0);

  const kr::Method scalars = load("constant_scalars").method();
  CHECK(field_of(scalars.inputs(), &kr_slot::type) ==
        Strings{"float32[4]", "int", "bool", "float"});
  CHECK(scalars.inputs()[3]->flags == KR_SLOT_FIXED);
  CHECK(scalars.inputs()[3]->fixed_value.as.real == 0.5);

  for (const char* name : {"input_mutation", "input_mutation.decomposed", "input_view_mutation"}) {
    CHECK(load(name).method().inputs()[0]->flags == KR_SLOT_WRITTEN);
  }
}

TEST_CASE("an output is indexed as in Python") {
  const kr::Output output = load("nested").method().run(inputs_of("nested"));
  CHECK(output.size() == 2);
  CHECK(output[1]["rest"].kind() == KR_STRUCTURE_LIST);
  CHECK(output[1]["rest"][1].tensor().is(output.values()[3].tensor()));
  CHECK(output[1]["product"].tensor().is(output.values()[1].tensor()));
  CHECK(error_of([&] { output.tensor(); }) == Contains("holds 4 values"));
  CHECK(error_of([&] { output[2]; }) == Contains("out of range"));
  CHECK(error_of([&] { output[1]["sum"]; }) == Contains("no key 'sum': it has [product, rest]"));
}

TEST_CASE("a wrong count, kind, dtype or shape names the argument, expected and given") {
  CHECK(refusal("while_loop", ones({3})) ==
        "forward takes 2 arguments (x: float32[3], rate: float32[3]), got 1");
  CHECK(refusal("while_loop", ones({3}), ones({3}), 1) == Contains("got 3"));
  CHECK(refusal("while_loop", ones({3}), 2.5) == "argument 'rate': expected float32[3], got 2.5");
  CHECK(refusal("while_loop", ones({3}), kr::Tensor()) ==
        "argument 'rate': expected float32[3], got None");
  CHECK(refusal("while_loop", ones({3}).to(kr::DType::float64), ones({3})) ==
        "argument 'x': expected float32[3], got float64[3]");
  CHECK(refusal("while_loop", ones({4}), ones({3})) ==
        "argument 'x': expected float32[3], got float32[4]");
  CHECK(refusal("while_loop", ones({3, 1}), ones({3})) ==
        "argument 'x': expected float32[3], got float32[3, 1]");
  CHECK(refusal("dynamic_int", ones({4}), 2.5) == "argument 'count': expected int, got 2.5");
}

TEST_CASE("a fixed input may be given, be None or be left out, but not differ") {
  const kr::Model model = load("constant_scalars");
  const kr::Tensor x = inputs_of("constant_scalars")[0].tensor();
  check_matches(model(x, 3, true, 0.5), "constant_scalars");
  check_matches(model(x, std::nullopt, true), "constant_scalars");
  check_matches(model(x), "constant_scalars");
  CHECK(refusal("constant_scalars", x, 4) == Contains("argument 'count': expected 3, got 4"));
  CHECK(refusal("constant_scalars", x, 3, true, 1) == Contains("'gain': expected 0.5, got 1"));
}

TEST_CASE("dynamic sizes must be in range, and agree with each other") {
  CHECK(refusal("derived_sizes", ones({2}), ones({3}), ones({4})) ==
        Contains("x.shape[0] must be at least 3"));
  CHECK(refusal("derived_sizes", ones({11}), ones({12}), ones({22})) ==
        Contains("x.shape[0] must be at most 10"));
  CHECK(refusal("derived_sizes", ones({4}), ones({6}), ones({8})) ==
        Contains("got float32[6]: longer.shape[0] must be 5, since x.shape[0] is 4"));
  CHECK(refusal("derived_sizes", ones({4}), ones({5}), ones({9})) ==
        Contains("doubled.shape[0] must be 8"));
  const kr::Tensor mask = tokens(2, 6).to(inputs_of("transformer")[1].tensor().dtype());
  CHECK(refusal("transformer", tokens(2, 5), mask) ==
        Contains("mask.shape[1] must be 5, since tokens.shape[1] is 5"));
}

TEST_CASE("a size that would have taken another path in Python is refused") {
  CHECK(refusal("formulas", ones({8})) ==
        "the model was exported for arguments with (x.shape[0] % 3) == 0, but x.shape[0] is 8");
  CHECK(refusal("dynamic_int", ones({4}), -1) == Contains("count >= 0, but count is -1"));
}

TEST_CASE("map refuses a tensor with no rows") {
  const std::vector<kr::Value> inputs = inputs_of("map_impl");
  CHECK(refusal("map_impl", ones({0, inputs[0].tensor().size(1)}), inputs[1]) ==
        Contains("need one or more rows"));
}

TEST_CASE("an export has the one method forward") {
  const kr::Model model = load("mlp");
  CHECK(model.methods() == Strings{"forward"});
  CHECK(error_of([&] { model.method("reset"); }) ==
        "the model has no method 'reset'. Its methods are: forward");
}

TEST_CASE("a model with no sample inputs, or damaged ones, loads and says so when asked") {
  EditedModel edited("pt2/mlp.pt2");
  const auto sample_error = [&] {
    return error_of([&] { edited.load().method().sample_inputs(); });
  };
  edited.records["data/sample_inputs/model.pt"] = "";
  CHECK(sample_error() == Contains("saved without sample inputs"));
  edited.records["data/sample_inputs/model.pt"] = "not a zip file";
  CHECK(sample_error() == Contains("zip"));
  check_matches(edited.load().method().run(inputs_of("mlp")), "mlp");
}
