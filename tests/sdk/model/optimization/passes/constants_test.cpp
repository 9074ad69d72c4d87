#include "sketch.hpp"

namespace {

// The weights that the trace's last call reads.
Tensor last_weight(const Trace& trace) {
  return trace.tensors[trace.calls.back().arguments[1].tensor()].weight;
}

Tensor folded_exp(const Tensor& weight, int64_t rows, passes::Folds& folds) {
  Sketch s;
  const TensorId sum =
      s("add.Tensor", {s.input({rows, 2}), s("t", {s("exp", {s.weight(weight)})})});
  s.after({[&](Trace& trace) { passes::fold_constants(trace, folds); }}, {sum});
  return last_weight(s.trace);
}

}  // namespace

TEST_CASE("what depends on no input becomes a constant") {
  Sketch s;
  const TensorId table = s("sin", {s("mul.Tensor", {s("arange", {3}), s.weight({3})})});
  CHECK(s.after({fold}, {s("add.Tensor", {s.input({3}), table})}) == "add");
  CHECK(last_weight(s.trace).is_constant());
}

TEST_CASE("a view of a weight stays a view") {
  Sketch s;
  const Tensor weight = Tensor::of<float>({1, 2, 3, 4}, {2, 2});
  CHECK(s.after({fold}, {s("mm", {s.input({1, 2}), s("t", {s.weight(weight)})})}) == "mm");
  CHECK(last_weight(s.trace).raw()->storage == weight.raw()->storage);
}

TEST_CASE("some calls are never folded") {
  Sketch s;
  const TensorId x = s.input({2});
  SUBCASE("a random one") {
    CHECK(s.after({fold}, {s("add.Tensor", {x, s("rand", {IntList{2}})})}) == "rand add");
  }
  SUBCASE("one that reads state") {
    const TensorId state = s.input(Tensor::of<float>({1, 2}));
    CHECK(s.after({fold}, {s("add.Tensor", {x, s("neg", {state})})}) == "neg add");
  }
  SUBCASE("one whose result is written") {
    CHECK(s.after({fold}, {s("neg", {s("add_.Tensor", {s("ones", {IntList{2}}), x})})}) ==
          "ones add_ neg");
  }
  SUBCASE("one that makes an output") {
    CHECK(s.after({fold}, {s("t", {s("neg", {s("exp", {s.weight({2})})})})}) == "neg t");
  }
}

TEST_CASE("a constant that cannot be worked out is left to fail in the run") {
  Sketch s;
  const TensorId picked = s("index_select", {s.weight({2}), 0, s.weight(Tensor::of<int64_t>({7}))});
  s.trace.outputs = {s("add.Tensor", {s.input({1}), picked})};
  fold(s.trace);
  CHECK(s.trace.calls.size() == 2);
}

TEST_CASE("a large table is not kept, but a small result of one is") {
  Sketch s;
  const TensorId table = s("ones", {IntList{1100, 1000}});
  const TensorId x = s.input({1000});
  SUBCASE("large") { CHECK(s.after({fold}, {s("mv", {table, x})}) == "ones mv"); }
  SUBCASE("small") {
    CHECK(s.after({fold}, {s("add.Tensor", {x, s("amax", {table, IntList{0}})})}) == "add");
  }
}

TEST_CASE("traces share a fold until its weight is written") {
  passes::Folds folds;
  const Tensor weight = Tensor::of<float>({1, 2}, {2, 1});
  const Tensor first = folded_exp(weight, 1, folds);
  CHECK(folded_exp(weight, 3, folds).raw()->storage == first.raw()->storage);
  CHECK(folded_exp(Tensor::of<float>({1, 2}, {2, 1}), 1, folds).raw()->storage !=
        first.raw()->storage);
  kr::Operator("aten::neg_").call(weight);
  CHECK(folded_exp(weight, 1, folds).raw()->storage != first.raw()->storage);
}

TEST_CASE("a fold is freed with the last tensor that shows it") {
  passes::Folds folds;
  int computed = 0;
  const auto find = [&] {
    return folds.find("key", {}, [&] { return Tensor::of<int32_t>({++computed}); });
  };
  Tensor held = find();
  CHECK(find().item().to<int>() == 1);
  held = {};
  CHECK(find().item().to<int>() == 2);
}
