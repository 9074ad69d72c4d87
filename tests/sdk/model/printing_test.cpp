#include "fixtures.hpp"

namespace {

doctest::String graph_of(const std::string& name, kr::GraphFormat format = kr::GraphFormat::text) {
  return kr::Model::load(fixture(name), {.allow_unsupported = true}).method().graph(format).c_str();
}

}  // namespace

TEST_CASE("the text shows types, bounds, weights, blocks and places") {
  const doctest::String branches = graph_of("pt2/cond_on_size.pt2");
  CHECK(branches == Contains("def forward(x: float32[s77]):\n  require s77 <= 16\n"));
  CHECK(branches == Contains("gt: bool = gt(sym_size_int_1, 4)"));
  CHECK(branches == Contains("    else:\n      sub: float32[s77] = aten::sub.Tensor(x, other=1)"));
  CHECK(branches == Contains("      yield sub, mul.1\n  return getitem, getitem_1\n"));

  const doctest::String weights = graph_of("pt2/tied_weights.pt2");
  CHECK(weights == Contains("weight embedding.weight: float32[7, 4]"));
  CHECK(weights == Contains("# head (tests/fixtures/generator/state.py:"));
  CHECK(graph_of("pt2/constants.pt2") == Contains("aten::cat([index, nothing])"));
}

TEST_CASE("both forms mark unsupported operators") {
  CHECK(graph_of("refused/unknown_operators.pt2") ==
        Contains("acme::warp(x, strength=2.0)  # UNSUPPORTED: no plugin provides"));
  CHECK(graph_of("refused/unknown_operators.pt2", kr::GraphFormat::json) ==
        Contains(R"("unsupported": "no plugin provides the namespace 'acme'")"));
}

TEST_CASE("the JSON has typed variables, and an infinity stays valid JSON") {
  const doctest::String json = graph_of("pt2/infinity.pt2", kr::GraphFormat::json);
  CHECK(json == Contains(R"("variables": [{"name": "x", "origin": "computed", "kind": "Tensor", )"
                         R"("dtype": "float32", "sizes": [2, 3]})"));
  CHECK(json == Contains(R"("value": "-inf")"));
}
