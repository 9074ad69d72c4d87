#include "sketch.hpp"

using passes::fuse_layers;
using passes::fuse_pointwise;
using passes::keep_channels_last;
using passes::simplify_views;
using passes::split_batch_norms;

namespace {

struct Network : Sketch {
  TensorId convolve(TensorId x, int64_t inputs = 3) {
    return (*this)("convolution", {x, weight({3, inputs, 1, 3}), weight({3}), IntList{1, 1},
                                   IntList{0, 1}, IntList{1, 1}, false, IntList{0, 0}, 1});
  }
  TensorId normalize(TensorId x) {
    return (*this)("batch_norm", {x, weight({3}), weight({3}), weight({3}), weight({3}, 0.5), false,
                                  0.1, 0.01, false});
  }
  TensorId project(TensorId x) { return (*this)("linear", {x, weight({4, 4})}); }
  TensorId total(TensorId x) { return (*this)("amax", {x, IntList{1, 2, 3}}); }

  TensorId image = input({2, 3, 4, 4});
};

}  // namespace

TEST_CASE("a convolution takes in its padding, batch norm, residual and activation") {
  Network s;
  const TensorId padded = s("constant_pad_nd", {s.image, IntList{0, 0, 1, 1}});
  const TensorId sum = s("add.Tensor", {s.input({2, 3, 6, 4}), s.normalize(s.convolve(padded))});
  CHECK(s.after({split_batch_norms, fuse_layers, fold}, {s.total(s("hardtanh", {sum, 0, 6}))}) ==
        "fused::convolution amax");
  CHECK(s.argument("fused::convolution", 6) == "[1, 1]");
  CHECK(s.argument("fused::convolution", 9) == "'relu6'");
}

TEST_CASE("padding stays unless it adds zeros equally to both sides") {
  for (const auto& [after, value] : {std::pair(0, 0), {1, 5}}) {
    Network s;
    const TensorId padded = s("constant_pad_nd", {s.image, IntList{1, after}, value});
    CHECK(s.after({fuse_layers}, {s.total(s.convolve(padded))}) ==
          "constant_pad_nd fused::convolution amax");
  }
}

TEST_CASE("a linear layer takes in its bias, residual and activation, in that order only") {
  Network s;
  const TensorId biased = s("add.Tensor", {s.project(s.image), s.weight({4})});
  SUBCASE("residual first") {
    CHECK(s.after({fuse_layers}, {s("gelu", {s("add.Tensor", {biased, s.image})})}) ==
          "fused::linear");
  }
  SUBCASE("activation first") {
    CHECK(s.after({fuse_layers}, {s("add.Tensor", {s("elu", {biased}), s.image})}) ==
          "fused::linear add");
  }
  SUBCASE("not a result with another use") {
    CHECK(s.after({fuse_layers}, {s("relu", {biased}), biased}) == "fused::linear relu");
  }
  SUBCASE("not an activation with other numbers") {
    CHECK(s.after({fuse_layers}, {s("elu", {biased, 2})}) == "fused::linear elu");
  }
}

TEST_CASE("a layer does not move past a write to its input") {
  Network s;
  const TensorId y = s.project(s.image);
  s("neg_", {s.image});
  CHECK(s.after({fuse_layers}, {s("relu", {y})}) == "fused::linear neg_ relu");
}

TEST_CASE("nothing is fused in a dtype that the device has no kernel for") {
  Sketch s;
  const TensorId x = s.input(Tensor::of<double>({1, -2}, {1, 2}));
  const TensorId y = s("neg", {s("relu", {s("linear", {x, x})})});
  CHECK(s.after({fuse_layers, fuse_pointwise}, {y}) == "linear relu neg");
}

TEST_CASE("the old strides come back wherever they can be seen") {
  Network s;
  const TensorId y = s("neg", {s.convolve(s.image)});
  const auto left = [&](TensorId output) {
    return s.after({simplify_views, fuse_layers}, {output});
  };
  SUBCASE("in an output") { CHECK(left(y) == "fused::convolution neg clone"); }
  SUBCASE("to as_strided") {
    CHECK(left(s("exp", {s("as_strided", {y, IntList{5}, IntList{3}})})) ==
          "fused::convolution neg clone as_strided exp");
  }
  SUBCASE("to a write through a view") {
    s("relu_", {s("view", {y, IntList{-1}})});
    CHECK(left(s.total(y)) == "fused::convolution neg clone reshape relu_ amax");
  }
}

TEST_CASE("channels stay last through pooling, gating, joining and padding") {
  Network s;
  const TensorId pooled = s("max_pool2d", {s.convolve(s.image), 2});
  const TensorId gated = s("mul.Tensor", {s("mean.dim", {pooled, IntList{2, 3}, true}), pooled});
  const TensorId joined = s("cat", {Term::list({pooled, gated}), 1});
  const TensorId padded = s("constant_pad_nd", {joined, IntList{0, 1}});
  s.after({fuse_layers, keep_channels_last}, {s.total(s.convolve(padded, 6))});
  const Term& input = s.trace.calls[s.trace.calls.size() - 2].arguments[0];
  CHECK(s.trace.shape(input.tensor()).stride(1) == 1);
}

TEST_CASE("a chain of pointwise calls becomes one program") {
  Sketch s;
  const TensorId sum = s("add.Tensor", {s.input({2, 3}), s.input({3}), 2});
  const TensorId y = s("rsub.Scalar", {s("mul.Tensor", {s("tanh", {sum}), sum}), 1});
  CHECK(s.after({fuse_pointwise}, {y}) == "fused::pointwise");
  CHECK(s.argument("fused::pointwise", 1) ==
        "'t0 = mul(x0, n0); t1 = add(x1, t0); t2 = tanh(t1); t3 = mul(t2, t1); t4 = sub(n1, t3)'");
}

TEST_CASE("a chain ends") {
  Sketch s;
  const TensorId x = s.input({3});
  const TensorId first = s("exp", {x});
  SUBCASE("at a result that is used elsewhere") {
    CHECK(s.after({fuse_pointwise}, {s("sin", {s("neg", {first})}), first}) ==
          "exp fused::pointwise");
  }
  SUBCASE("at a broadcast") {
    CHECK(s.after({fuse_pointwise}, {s("mul.Tensor", {first, s.input({2, 3})})}) == "exp mul");
  }
  SUBCASE("at a write") {
    s("neg_", {x});
    CHECK(s.after({fuse_pointwise}, {s("mul.Tensor", {first, x})}) == "exp neg_ mul");
  }
  SUBCASE("when a program is full") {
    TensorId y = first;
    for (int i = 0; i < 10; ++i) {
      y = s("add.Tensor", {y, s.input({3})});
    }
    CHECK(s.after({fuse_pointwise}, {y}) == "fused::pointwise fused::pointwise");
  }
}

TEST_CASE("a program is right for any layout and length") {
  for (const int64_t length : {0, 1, 7, 33, 700}) {
    CAPTURE(length);
    Sketch s;
    const TensorId turned = s("permute", {s.input({length, 3, 40}), IntList{1, 2, 0}});
    const TensorId scaled = s("mul.Tensor", {s.input({3, 40, length}), s.input({40, 1})});
    const TensorId sum = s("add.Tensor", {s("sub.Tensor", {scaled, turned}), s.input({length})});
    CHECK(s.after({fuse_pointwise}, {sum}) == "permute fused::pointwise");
  }
}

TEST_CASE("channels stay last through a shuffle") {
  Network s;
  const TensorId y = s.convolve(s.image);
  const TensorId groups =
      s("view", {s("cat", {Term::list({y, s("neg", {y})}), 1}), IntList{2, 2, 3, 4, 4}});
  const TensorId mixed = s("reshape", {s("transpose.int", {groups, 1, 2}), IntList{2, 6, 4, 4}});
  s.after({simplify_views, fuse_layers, keep_channels_last}, {s.total(s.convolve(mixed, 6))});
  const Term& input = s.trace.calls[s.trace.calls.size() - 2].arguments[0];
  CHECK(s.trace.shape(input.tensor()).stride(1) == 1);
}
