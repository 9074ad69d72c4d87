// The examples of docs/writing-a-subclass.md.
#include "support/checks.hpp"

#include <keyrail/keyrail.hpp>
#include <keyrail/overrides.hpp>
#include <keyrail/print.hpp>
#include <keyrail/tv_tensors.hpp>

namespace {

kr::TensorType quantity;

kr::Results check_units(kr::Call& call) {
  if (call.op().name() == "aten::add.Tensor") {
    const auto left = kr::metadata_of<std::string_view>(call.arg<kr::Tensor>(0), "unit");
    const auto right = kr::metadata_of<std::string_view>(call.arg<kr::Tensor>(1), "unit");
    if (left != right) {
      kr::fail(kr::ErrorKind::value, "cannot add ", left, " and ", right);
    }
  }
  return kr::default_override(call, quantity);
}

kr::Tensor twice(const kr::Tensor& x) {
  static const kr::Operator self = kr::define_function("my::twice(Tensor x) -> Tensor", twice);
  return kr::has_override_unary(x) ? kr::handle_override(self, x) : x * 2;
}

}  // namespace

TEST_CASE("a type with the default handler keeps its metadata") {
  const auto tagged = kr::TensorType::define({"Tagged", {}, kr::default_override()});
  const kr::Tensor x = kr::as_subclass(kr::ones({2}), tagged, {{"source", "camera"}});
  CHECK(kr::to_string(x + 1) == "Tagged([2., 2.], source='camera')");
  CHECK(kr::to_string(twice(x)) == "Tagged([2., 2.], source='camera')");
}

TEST_CASE("a handler of one's own") {
  quantity = kr::TensorType::define({.name = "Quantity", .override = kr::closure(check_units)});
  const kr::Tensor length = kr::as_subclass(kr::ones({2}), quantity, {{"unit", "m"}});
  const kr::Tensor time = kr::as_subclass(kr::ones({2}), quantity, {{"unit", "s"}});
  CHECK(kr::to_string(length + length) == "Quantity([2., 2.], unit='m')");
  CHECK(error_of([&] { length + time; }) == "aten::add.Tensor: cannot add m and s");
}

TEST_CASE("a plugin's wrapper holds a model's weights") {
  kr::add_search_folder(HALF_WEIGHT_FOLDER);
  const std::string path = KEYRAIL_FIXTURES "/pt2/mlp.pt2";
  const auto model = kr::Model::load(path, {.wrap_weights = "half_weight"});
  const kr::Tensor exact = kr::Model::load(path)(kr::ones({1, 48})).tensor();
  const auto error =
      kr::max(kr::abs(model(kr::ones({1, 48})).tensor() - exact)).item().to<double>();
  CHECK(error > 0);
  CHECK(error < 1e-3);
}

TEST_CASE("vision tensors") {
  namespace tv = kr::tv_tensors;
  const kr::Tensor boxes = tv::bounding_boxes(kr::ones({3, 4}), "XYXY", {480, 640});
  const kr::Tensor moved = tv::wrap(boxes + 10, /*like=*/boxes);
  CHECK(kr::TensorType::of(boxes + 10).name() == "Tensor");
  CHECK(kr::metadata_of<kr::IntList>(moved, "canvas_size")[1] == 640);
}
