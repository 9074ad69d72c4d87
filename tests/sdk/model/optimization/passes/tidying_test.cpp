// The passes that remove calls or respell them, and what the editor keeps for every pass.
#include "sketch.hpp"

using passes::merge_repeats;
using passes::remove_idle_calls;
using passes::remove_unseen_writes;
using passes::simplify_views;
using passes::unify_products;
using passes::unify_spellings;

TEST_CASE("a write that nothing else sees makes a new tensor") {
  Sketch s;
  const TensorId x = s.input({2, 3});
  const TensorId y = s("neg", {x});
  s("add_.Tensor", {y, x});
  const TensorId flat = s("view", {s("mul_.Tensor", {y, 2.0}), IntList{6}});
  CHECK(s.after({remove_unseen_writes}, {s("relu_", {flat})}) == "neg add mul view relu");
}

TEST_CASE("a write stays if anything else can see it") {
  Sketch s;
  const TensorId x = s.input({2, 3});
  const TensorId y = s("neg", {x});
  SUBCASE("the caller") {
    CHECK(s.after({remove_unseen_writes}, {s("relu_", {x})}) == "neg relu_");
  }
  SUBCASE("the next run") {
    const TensorId state = s.input(Tensor::of<float>({-1, 1}));
    CHECK(s.after({remove_unseen_writes}, {s("relu_", {state})}) == "neg relu_");
  }
  SUBCASE("an older view") {
    const TensorId row = s("select.int", {y, 0, 1});
    s("relu_", {y});
    CHECK(s.after({remove_unseen_writes}, {row}) == "neg select relu_");
  }
  SUBCASE("the tensor that it is a part of") {
    s("relu_", {s("select.int", {y, 0, 0})});
    CHECK(s.after({remove_unseen_writes}, {y}) == "neg select relu_");
  }
  SUBCASE("a call that reads past its end") {
    const TensorId row = s("relu_", {s("select.int", {y, 0, 0})});
    CHECK(s.after({remove_unseen_writes}, {s("as_strided", {row, IntList{6}, IntList{1}})}) ==
          "neg select relu_ as_strided");
  }
}

TEST_CASE("a write stays if it converts its result") {
  Sketch s;
  const TensorId y = s("neg", {s.input({2})});
  const TensorId sum = s("add_.Tensor", {y, s.input(Tensor::of<double>({1, 2}))});
  CHECK(s.after({remove_unseen_writes}, {sum}) == "neg add_");
}

TEST_CASE("runs of views become one, or none") {
  Sketch s;
  const TensorId x = s.input({2, 3, 4});
  const TensorId flat = s("flatten.using_ints", {s("unsqueeze", {x, 0}), 2});
  const TensorId turned = s("permute", {s("transpose.int", {x, 0, -1}), IntList{1, 0, 2}});
  const TensorId back =
      s("mT", {s("mT", {s("view", {s("view", {x, IntList{24}}), IntList{2, 3, 4}})})});
  CHECK(s.after({simplify_views}, {s("neg", {flat}), s("neg", {turned}), s("neg", {back})}) ==
        "reshape permute neg neg neg");
}

TEST_CASE("a reshape of a copy does not come to share the memory that was copied") {
  Sketch s;
  const TensorId x = s.input({2, 3});
  const TensorId flat = s("view", {s("clone", {x}), IntList{6}});
  SUBCASE("if that is written") {
    s("relu_", {x});
    CHECK(s.after({simplify_views, remove_idle_calls}, {s("neg", {flat})}) ==
          "clone view relu_ neg");
  }
  SUBCASE("if the copy is written") {
    s("relu_", {flat});
    CHECK(s.after({simplify_views, remove_idle_calls}, {s("neg", {flat})}) ==
          "clone reshape relu_ neg");
  }
  SUBCASE("if it is an output") {
    CHECK(s.after({simplify_views, remove_idle_calls}, {flat}) == "clone reshape");
  }
}

TEST_CASE("calls that do nothing go") {
  Sketch s;
  TensorId x = s("detach", {s("dropout", {s.input({2, 3}), 0.5, false})});
  s("_assert_tensor_metadata", {x});
  x = s("clone", {s("contiguous", {s("to.dtype", {x, kr::DType::float32})})});
  x = s("add.Tensor",
        {s("mul.Tensor", {s("dropout_", {x, 0.5, false}), 1}), s("zeros", {IntList{3}})});
  x = s("cat", {Term::list({s("empty.memory_format", {IntList{0}}), x}), 1});
  CHECK(s.after({remove_idle_calls}, {s("neg", {x})}) == "neg");
}

TEST_CASE("calls that only seem to do nothing stay") {
  Sketch s;
  const TensorId whole = s("mul.Tensor", {s.input(Tensor::of<int64_t>({1, 2})), 1.0});
  const TensorId wider = s("add.Tensor", {whole, s("zeros", {IntList{2, 2}})});
  const TensorId shifted = s("add.Tensor", {wider, s("arange", {2})});
  CHECK(s.after({remove_idle_calls}, {s("neg", {s("dropout", {shifted, 0.5, true})})}) ==
        "mul zeros add arange add dropout neg");
}

TEST_CASE("dead calls go, unless they write, draw or check") {
  Sketch s;
  const TensorId x = s.input({1}, 1);
  s("exp", {s("neg", {x})});
  s("rand", {IntList{2}});
  s("_assert_async", {x});
  s("neg_", {x});
  CHECK(s.after({merge_repeats}, {s("rand", {IntList{2}})}) == "rand _assert_async neg_ rand");
}

TEST_CASE("a repeated call is merged") {
  Sketch s;
  const TensorId x = s.input({4});
  const auto twice = [&](const Argument& factor) {
    return s("exp", {s("mul.Tensor", {x, factor})});
  };
  const TensorId first = twice(2);
  SUBCASE("with one like it") {
    CHECK(s.after({merge_repeats}, {s("add.Tensor", {first, twice(2)})}) == "mul exp add");
  }
  SUBCASE("not with other numbers") {
    CHECK(s.after({merge_repeats}, {s("add.Tensor", {first, twice(3)})}) == "mul exp mul exp add");
  }
  SUBCASE("not across a write to its argument") {
    s("relu_", {s("slice.Tensor", {x, 0, 1})});
    CHECK(s.after({merge_repeats}, {s("add.Tensor", {first, twice(2)})}) ==
          "mul exp slice relu_ mul exp add");
  }
  SUBCASE("not if the first is written later") {
    const TensorId second = twice(2);
    CHECK(s.after({merge_repeats}, {s("sub.Tensor", {s("neg_", {first}), second})}) ==
          "mul exp exp neg_ sub");
  }
  SUBCASE("not if both are outputs") {
    CHECK(s.after({merge_repeats}, {first, twice(2)}) == "mul exp exp");
  }
}

TEST_CASE("each spelling of a convolution becomes one") {
  Sketch s;
  const TensorId w = s.weight({2, 2, 3, 3});
  TensorId x = s("conv2d", {s.input({1, 2, 5, 5}), w, no_tensor, 1, 1});
  x = s("conv2d.padding", {x, w, no_tensor, 1, "same", 2});
  x = s("_convolution", {x, w, no_tensor, IntList{1, 1}, IntList{0, 0}, IntList{1, 1}, false,
                         IntList{0, 0}, 1, false, false, true, true});
  CHECK(s.after({unify_spellings}, {x}) == "convolution convolution convolution");
}

TEST_CASE("a spelling with more results is kept while they are used") {
  Sketch s;
  const TensorId values = s("max_pool2d_with_indices", {s.input({1, 1, 4, 4}), 2});
  const TensorId indices = s.trace.calls.back().results[1].tensor();
  SUBCASE("unused") { CHECK(s.after({unify_spellings}, {values}) == "max_pool2d"); }
  SUBCASE("used") {
    CHECK(s.after({unify_spellings}, {values, indices}) == "max_pool2d_with_indices");
  }
}

TEST_CASE("clamps join, and a constant with no dimensions becomes a number") {
  Sketch s;
  const TensorId three = s.weight(Tensor::of<double>({3}, {}));
  const TensorId sum = s("add.Tensor", {three, s.input({8})});
  CHECK(s.after({unify_spellings}, {s("clamp_max", {s("clamp", {sum, 2}), 4})}) == "add hardtanh");
  CHECK(s.argument("add", 1) == "3.0");
  CHECK(s.argument("hardtanh", 1) == "2.0");
}

TEST_CASE("products with a constant become linear, with no reshapes around it") {
  Sketch s;
  const TensorId rows = s("view", {s.input({2, 3, 4}), IntList{6, 4}});
  const TensorId sum = s("addmm", {s.weight({5}), rows, s("t", {s.weight({5, 4})})});
  const TensorId y = s("matmul", {s("view", {sum, IntList{2, 3, 5}}), s.weight({5, 2})});
  CHECK(s.after({simplify_views, unify_products}, {y}) == "linear permute linear");
}

TEST_CASE("an output takes over a tensor that it was the only copy of") {
  Sketch s;
  const TensorId x = s.input({3});
  const TensorId y = s("neg", {x});
  SUBCASE("one that was made") { CHECK(s.after({remove_idle_calls}, {s("clone", {y})}) == "neg"); }
  SUBCASE("not an input") { CHECK(s.after({remove_idle_calls}, {s("clone", {x})}) == "clone"); }
  SUBCASE("not one with another use") {
    const TensorId copy = s("relu_", {s("clone", {y})});
    CHECK(s.after({remove_idle_calls}, {copy, s("exp", {y})}) == "neg clone relu_ exp");
  }
}
