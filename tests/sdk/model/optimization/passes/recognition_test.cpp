// Activations, norms and attention that are spelled out.
#include <cmath>

#include "sketch.hpp"

using passes::recognize_activations;
using passes::recognize_attention;
using passes::recognize_norms;
using passes::simplify_attention;
using passes::unify_spellings;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
const std::string attention = "scaled_dot_product_attention";

struct Formulas : Sketch {
  TensorId mul(const Argument& a, const Argument& b) { return (*this)("mul.Tensor", {a, b}); }
  TensorId div(const Argument& a, const Argument& b) { return (*this)("div.Tensor", {a, b}); }
  TensorId add(const Argument& a, const Argument& b) { return (*this)("add.Tensor", {a, b}); }
  TensorId mean(TensorId x, int64_t dim) { return (*this)("mean.dim", {x, IntList{dim}, true}); }
  TensorId squared(TensorId x) { return (*this)("pow.Tensor_Scalar", {x, 2}); }
  TensorId triangle() {
    return (*this)("tril", {(*this)("ones", {IntList{3, 3}, kr::DType::boolean})});
  }
};

struct Attention : Formulas {
  TensorId weights_of(TensorId masked) { return (*this)("_softmax", {masked, -1, false}); }
  TensorId mixed(TensorId masked) { return (*this)("matmul", {weights_of(masked), value}); }

  TensorId query = input({1, 2, 3, 4});
  TensorId key = input({1, 2, 3, 4});
  TensorId value = input({1, 2, 3, 5});
  TensorId scores =
      div((*this)("matmul", {query, (*this)("permute", {key, IntList{0, 1, 3, 2}})}), 2);
};

// The second query sees nothing.
Tensor hidden_places() {
  return Tensor::of<int32_t>({0, 1, 0, 1, 1, 1, 0, 0, 1}, {3, 3}).to(kr::DType::boolean);
}

}  // namespace

TEST_CASE("gelu is found however its products are grouped") {
  Formulas s;
  const TensorId x = s.input({9});
  const auto gelu = [&](const char* gate, TensorId inner) {
    return s.after({recognize_activations}, {s.mul(s.mul(x, 0.5), s.add(s(gate, {inner}), 1))});
  };
  const auto cubic = [&](double factor) {
    return s.mul(s.add(x, s.mul(s("pow.Tensor_Scalar", {x, 3}), factor)), 0.7978845608028654);
  };
  SUBCASE("with a power") {
    CHECK(gelu("tanh", cubic(0.044715)) == "gelu");
    CHECK(s.argument("gelu", 1) == "'tanh'");
  }
  SUBCASE("with products") {
    CHECK(gelu("tanh", s.mul(s.mul(x, 0.7978845608), s.add(s.mul(s.mul(x, 0.044715), x), 1))) ==
          "gelu");
  }
  SUBCASE("with erf") { CHECK(gelu("erf", s.div(x, std::sqrt(2))) == "gelu"); }
  SUBCASE("not with another number") {
    CHECK(gelu("tanh", cubic(0.0447)).find("gelu") == std::string::npos);
  }
}

TEST_CASE("silu and the hard activations are found") {
  Formulas s;
  const TensorId x = s.mul(s.input({9}), 3);
  const auto found = [&](TensorId y) {
    return s.after({unify_spellings, recognize_activations}, {y});
  };
  const auto gate = [&] { return s("relu6", {s.add(x, 3)}); };
  SUBCASE("silu") { CHECK(found(s.mul(s("sigmoid", {x}), x)) == "mul silu"); }
  SUBCASE("silu as a quotient") {
    CHECK(found(s.div(x, s.add(s("exp", {s("neg", {x})}), 1))) == "mul silu");
  }
  SUBCASE("hardsigmoid") { CHECK(found(s.div(gate(), 6)) == "mul hardsigmoid"); }
  SUBCASE("hardswish") { CHECK(found(s.div(s.mul(x, gate()), 6)) == "mul hardswish"); }
  SUBCASE("hardswish by hardsigmoid") {
    CHECK(found(s.mul(x, s.div(gate(), 6))) == "mul hardswish");
  }
  SUBCASE("not a gate on another tensor") {
    CHECK(found(s.mul(s("sigmoid", {x}), s.input({9}))) == "mul sigmoid mul");
  }
}

TEST_CASE("an RMS norm is found, with its weight") {
  Formulas s;
  const TensorId x = s.input({4, 4});
  const auto found = [&](int64_t dim) {
    const TensorId factor = s("rsqrt", {s.add(s.mean(s.squared(x), dim), 0.1)});
    return s.after({recognize_norms}, {s.mul(s.weight({4}), s.mul(x, factor))});
  };
  SUBCASE("along the last dimension") { CHECK(found(-1) == "rms_norm"); }
  SUBCASE("not along another") { CHECK(found(0) == "pow mean add rsqrt mul mul"); }
}

TEST_CASE("a layer norm is found, with its weight and bias") {
  Formulas s;
  const TensorId x = s.input({2, 4});
  const TensorId centred = s("sub.Tensor", {x, s.mean(x, 1)});
  const auto found = [&](TensorId variance) {
    const TensorId y = s.div(centred, s("sqrt", {s.add(variance, 0.1)}));
    return s.after({recognize_norms}, {s.add(s.mul(y, s.weight({4})), s.weight({4}))});
  };
  SUBCASE("by a mean") { CHECK(found(s.mean(s.squared(centred), -1)) == "native_layer_norm"); }
  SUBCASE("by var") {
    CHECK(found(s("var.dim", {x, IntList{-1}, false, true})) == "native_layer_norm");
  }
  SUBCASE("not by an unbiased var") {
    CHECK(found(s("var.dim", {x, IntList{-1}, true, true})) == "mean sub var add sqrt div mul add");
  }
}

TEST_CASE("attention is found, with its scale") {
  Attention s;
  CHECK(s.after({recognize_attention}, {s.mixed(s.scores)}) == attention);
  CHECK(s.argument(attention, 6) == "0.5");
}

TEST_CASE("attention is left alone while its weights have another use") {
  Attention s;
  const TensorId weights = s.weights_of(s.scores);
  CHECK(s.after({recognize_attention}, {s("matmul", {weights, s.value}), weights}) ==
        "permute matmul div _softmax matmul");
}

TEST_CASE("a constant triangle becomes is_causal") {
  Attention s;
  const TensorId masked = s("where.self", {s.triangle(), s.scores, -3e38});
  CHECK(s.after({recognize_attention, simplify_attention}, {s.mixed(masked)}) == attention);
  CHECK(s.argument(attention, 5) == "True");
}

TEST_CASE("a row that is hidden throughout keeps the result that the model gave it") {
  for (const double filler : {-infinity, -1e9}) {
    CAPTURE(filler);
    Attention s;
    const TensorId large = s.mul(s.scores, 40);
    const TensorId masked = s("masked_fill.Scalar", {large, s.input(hidden_places()), filler});
    CHECK(s.after({recognize_attention}, {s.mixed(masked)}).find(attention) != std::string::npos);
  }
}

TEST_CASE("a mild replacement is no mask") {
  Attention s;
  const TensorId masked = s("masked_fill.Scalar", {s.scores, s.input(hidden_places()), -2});
  CHECK(s.after({recognize_attention}, {s.mixed(masked)}).find(attention) == std::string::npos);
}

TEST_CASE("a constant mask goes only if it hides nothing or is causal") {
  Attention s;
  const auto left = [&](TensorId mask) {
    s.after({simplify_attention}, {s(attention.c_str(), {s.query, s.key, s.value, mask})});
    return s.argument(attention, 3) + " " + s.argument(attention, 5);
  };
  SUBCASE("zeros") { CHECK(left(s("zeros", {IntList{1, 3}})) == "None False"); }
  SUBCASE("a triangle") { CHECK(left(s.triangle()) == "None True"); }
  SUBCASE("the other triangle") { CHECK(left(s("t", {s.triangle()})) == "[3, 3] False"); }
  SUBCASE("a bias") { CHECK(left(s.weight({3, 3})) == "[3, 3] False"); }
}

TEST_CASE("repeated heads become enable_gqa") {
  Attention s;
  const auto repeated = [&](TensorId x, int64_t features) {
    const TensorId groups = s("expand", {s("unsqueeze", {x, 2}), IntList{1, 2, 3, 3, features}});
    return s("reshape", {groups, IntList{1, 6, 3, features}});
  };
  const TensorId y =
      s(attention.c_str(), {s.input({1, 6, 3, 4}), repeated(s.key, 4), repeated(s.value, 5)});
  CHECK(s.after({passes::simplify_views, simplify_attention}, {y}) == attention);
  CHECK(s.argument(attention, 7) == "True");
}

TEST_CASE("a mask of keys is not repeated for each query") {
  Attention s;
  const TensorId keys = s.input(Tensor::of<int32_t>({1, 0, 1}).to(kr::DType::boolean));
  const auto left = [&](TensorId queries) {
    const TensorId both = s("expand", {s("__and__.Tensor", {queries, keys}), IntList{1, 2, 3, 3}});
    const TensorId mask = s("where.Scalar", {both, 0.0, -infinity});
    s.after({simplify_attention}, {s(attention.c_str(), {s.query, s.key, s.value, mask})});
    return s.argument(attention, 3);
  };
  SUBCASE("if each sees the same") {
    CHECK(left(s("ones", {IntList{3, 1}, kr::DType::boolean})) == "[3]");
  }
  SUBCASE("unless they differ") { CHECK(left(s.triangle()) == "[3, 3]"); }
}

TEST_CASE("a mask of two finite numbers needs no calls around the attention") {
  Attention s;
  const TensorId mask = s("where.Scalar", {s.input(hidden_places()), -3e38, 0.0});
  CHECK(s.after({recognize_attention}, {s.mixed(s.add(s.scores, mask))}) == "where " + attention);
}
