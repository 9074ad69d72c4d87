// The operators that stand for several of a model's, once it is optimised.
#include "cases/case.hpp"
#include "cases/recipes/recipes.hpp"

#include <keyrail/fused.hpp>

namespace keyrail::conform {
namespace {

// The host gives the sizes of the residual, which are the result's.
void set_epilogue(Draft& draft) {
  const auto& names = fused::activation_names;
  draft.set("activation", names[draft.is_timed() ? 1 : draft.random.below(std::ssize(names))]);
  draft.set("residual", {});
  if (!draft.is_timed() && draft.random.flip()) {
    const Outputs outputs = run_reference(draft.op, draft.drawn());
    draft.set("residual", draft.data(outputs.front().tensor().sizes()));
  }
}

void linear(Draft& draft) {
  recipe_for(Operator("aten::linear"))(draft);
  set_epilogue(draft);
}

void convolution(Draft& draft) {
  recipe_for(Operator("aten::convolution"))(draft);
  const Tensor weight = draft.args.at(position_of(draft.op, "weight"))->tensor();
  draft.maybe_set("scale", draft.weights({weight.size(0)}));
  set_epilogue(draft);
}

// Any one function, and then steps that read a result, a number and an input.
void pointwise(Draft& draft) {
  const char* const first = draft.random.pick(
      {"add(x0, x1)",    "sub(n0, x1)", "mul(x0, x0)", "div(x0, x1)",       "pow(x0, n1)",
       "abs(x0)",        "neg(x0)",     "exp(x0)",     "maximum(x0, x1)",   "minimum(x0, n0)",
       "expm1(x0)",      "log(x0)",     "log1p(x0)",   "clamp(x0, n0, n1)", "leaky_relu(x0, n0)",
       "sqrt(x0)",       "rsqrt(x0)",   "square(x0)",  "reciprocal(x0)",    "cube(x0)",
       "sin(x0)",        "cos(x0)",     "tanh(x0)",    "erf(x0)",           "relu(x0)",
       "silu(x0)",       "sigmoid(x0)", "gelu(x0)",    "gelu_tanh(x0)",     "hardswish(x0)",
       "hardsigmoid(x0)"});
  const Dims sizes = draft.any_sizes();
  const Tensor left = draft.data(sizes);
  const Tensor right = draft.weights(draft.narrowed(sizes));
  draft.set("inputs", TensorList{left, right});
  draft.set("program", text("t0 = ", first, "; t1 = mul(t0, n0); t2 = add(x1, t1)"));
  draft.set("numbers", FloatList{draft.random.pick({-0.75, 0.5}), draft.random.pick({2.0, 3.0})});
}

constexpr RecipeEntry entries[] = {
    {"fused::linear", linear},
    {"fused::convolution", convolution},
    {"fused::pointwise", pointwise},
};

}  // namespace

std::span<const RecipeEntry> fused_recipes() { return entries; }

}  // namespace keyrail::conform
