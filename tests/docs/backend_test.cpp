// The examples of docs/writing-a-backend.md that are not among the templates.
#include "support/checks.hpp"

#include <keyrail/keyrail.hpp>

namespace {

using Floats = std::vector<float>;

kr::Tensor matrix() {
  static const bool added = (kr::add_search_folder(PLUGIN_FOLDER), true);
  REQUIRE(added);
  return kr::Tensor::of<float>({1, 2, 3, 4}, {2, 2}).to(kr::Device("acme"));
}

}  // namespace

TEST_CASE("a second plugin's kernel takes tensors and numbers, and declines other strides") {
  const kr::Tensor x = matrix();
  CHECK(kr::route(kr::Operator("aten::mul.Tensor"), x.device()).plugin == "acme_extras");
  {
    const kr::Scope strict({.fallback = kr::Fallback::error});
    CHECK((x * x * 2).to_vector<float>() == Floats{2, 8, 18, 32});
    CHECK_THROWS_AS(x * kr::t(x), kr::Error);
  }
  const kr::Scope lenient({.fallback = kr::Fallback::allow});
  CHECK((x * kr::t(x)).to_vector<float>() == Floats{1, 6, 6, 16});
}

TEST_CASE("a packed result stays packed between products, and is unpacked for all else") {
  const kr::Scope strict({.fallback = kr::Fallback::error});
  const kr::Tensor x = matrix();
  const kr::Tensor square = kr::mm(x, x);
  const kr::Tensor cube = kr::mm(square, x);
  CHECK(square.raw()->layout == 1);
  CHECK(cube.to_vector<float>() == Floats{37, 54, 81, 118});
  CHECK((square * 2).to_vector<float>() == Floats{14, 20, 30, 44});
}

TEST_CASE("a copy from the host into a packed tensor puts each element in its place") {
  const kr::Tensor x = matrix();
  const kr::Tensor packed = kr::mm(x, x);
  kr::copy_(packed, kr::Tensor::of<float>({0, 1, 0, 0}, {2, 2}));
  CHECK(kr::mm(packed, x).to_vector<float>() == Floats{3, 4, 0, 0});
}
