// What must hold of every operator.
#include "examples.hpp"

#include <fstream>

TEST_CASE("there are at most 64 primitives, and the cpu has each operator that has no formula") {
  const kr::Device bare = test_device("deferred");
  size_t primitives = 0;
  for (const kr::Operator op : kr::operators("aten")) {
    INFO(op.name());
    const kr::RouteKind route = kr::route(op, bare).kind;
    primitives += op.is(KR_OP_PRIMITIVE) ? 1 : 0;
    if (route == kr::RouteKind::fallback) {
      CHECK(kr::route(op, "cpu").kind == kr::RouteKind::native);
    } else {
      CHECK_FALSE(op.is(KR_OP_PRIMITIVE));
      CHECK((route == kr::RouteKind::decomposed || route == kr::RouteKind::any_device));
    }
  }
  CHECK(primitives > 0);
  CHECK(primitives <= 64);
}

TEST_CASE("derived forms have PyTorch's schemas") {
  const auto check_schema = [](const std::string& schema) {
    CHECK(kr::Operator(schema.substr(0, schema.find('('))).schema() == schema);
  };
  check_schema("aten::add_.Tensor(Tensor(a!) self, Tensor other, *, Scalar alpha=1) -> Tensor(a!)");
  check_schema("aten::__iand__.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)");
  check_schema("aten::mul.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)");
  check_schema(
      "aten::max.dim_max(Tensor self, int dim, bool keepdim=False, *, Tensor(a!) max, Tensor(b!) "
      "max_values) -> (Tensor(a!) values, Tensor(b!) indices)");
  check_schema("aten::unsqueeze_(Tensor(a!) self, int dim) -> Tensor(a!)");
  check_schema("aten::unbind_copy.int(Tensor self, int dim=0) -> Tensor[]");
}

TEST_CASE("aliases and derived forms of a pointwise operator are pointwise, but not primitive") {
  for (const char* name : {"aten::add.Scalar", "aten::add_.Scalar", "aten::add.out"}) {
    CHECK(kr::Operator(name).is(KR_OP_POINTWISE));
    CHECK_FALSE(kr::Operator(name).is(KR_OP_PRIMITIVE));
  }
}

TEST_CASE("every generated function calls an operator that the plugin registers") {
  std::ifstream source(GENERATED_FUNCTIONS);
  size_t count = 0;
  for (std::string piece; std::getline(source, piece, '"');) {
    if (piece.starts_with("aten::")) {
      ++count;
      CHECK(kr::Operator(piece).name() == piece);
    }
  }
  CHECK(count > 400);
}
