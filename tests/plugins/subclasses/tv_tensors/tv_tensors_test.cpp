#include "support/checks.hpp"

#include <keyrail/keyrail.hpp>
#include <keyrail/print.hpp>
#include <keyrail/tv_tensors.hpp>

#include <thread>

namespace tv = kr::tv_tensors;
using kr::DType;
using kr::Tensor;

namespace {

std::string type_of(const Tensor& x) { return std::string(kr::TensorType::of(x).name()); }

Tensor image() { return tv::image(kr::ones({3, 2, 2})); }
Tensor boxes() { return tv::bounding_boxes(Tensor::of<int64_t>({0, 1, 2, 3}), "xyxy", {8, 9}); }

std::string canvas_of(const Tensor& x) { return kr::describe(kr::metadata_of(x, "canvas_size")); }

}  // namespace

TEST_CASE("constructors check and complete the shape, and share storage where they can") {
  const Tensor data = kr::ones({4, 2});
  CHECK(sizes_of(tv::image(data)) == Ints{1, 4, 2});
  CHECK(tv::image(data).bytes() == data.bytes());
  CHECK(tv::image(data, {.dtype = DType::uint8}).dtype() == DType::uint8);
  CHECK(type_of(tv::mask(image())) == "Mask");
  CHECK(type_of(tv::video(kr::ones({1, 1, 1, 1}))) == "Video");
  CHECK(sizes_of(boxes()) == Ints{1, 4});
  CHECK(sizes_of(tv::key_points(kr::ones({2}), {8, 9})) == Ints{1, 2});

  CHECK(error_of([] { tv::image(kr::ones({4})); }) == Contains("2 or more dimensions"));
  CHECK(error_of([&] { tv::video(data); }) == Contains("4 or more dimensions"));
  CHECK(error_of([] { tv::key_points(kr::ones({2, 3}), {8, 9}); }) == Contains("of size 2"));
  CHECK(error_of([&] { tv::key_points(data, {8, 9, 1}); }) == Contains("a height and a width"));
}

TEST_CASE("boxes are checked against their format") {
  const auto error_for = [](const Tensor& data, const char* format, const char* clamping = "soft") {
    return error_of([&] { tv::bounding_boxes(data, format, {8, 9}, clamping); });
  };
  CHECK(error_for(kr::ones({2, 5}), "XYXY") == Contains("have sizes [N, 4]"));
  CHECK(error_for(kr::ones({1, 2, 4}), "XYXY") == Contains("have sizes [N, 4]"));
  CHECK(error_for(kr::ones({5}, DType::int64), "XYWHR") == Contains("need floats"));
  CHECK(error_for(kr::ones({4}), "YXYX") == Contains("expected one of XYXY, XYWH"));
  CHECK(error_for(kr::ones({4}), "XYXY", "firm") == Contains("soft, hard or None"));
  CHECK(error_of([] { tv::wrap(kr::ones({1, 8}), boxes()); }) == Contains("have sizes [N, 4]"));
}

TEST_CASE("only a copy, a move or a cast of the first argument keeps the type") {
  const Tensor x = boxes();
  for (const Tensor& kept : {kr::clone(x), kr::detach(x), x.to(DType::float32), x.contiguous(),
                             x.to(kr::Device()), kr::type_as(x, kr::ones({1}))}) {
    CHECK(type_of(kept) == "BoundingBoxes");
    CHECK(canvas_of(kept) == "[8, 9]");
  }
  CHECK(kr::clone(x).bytes() != x.bytes());
  for (const Tensor& plain : {x + 1, kr::sum(x), kr::unbind(x)[0], kr::to(kr::ones({1}), x)}) {
    CHECK(type_of(plain) == "Tensor");
  }
}

TEST_CASE("an in-place operator leaves its argument typed and returns a plain alias") {
  const Tensor x = image();
  const Tensor result = kr::mul_(x, 3);
  CHECK(type_of(x) == "Image");
  CHECK(type_of(result) == "Tensor");
  CHECK(result.bytes() == x.bytes());
  CHECK(x.to_vector<float>()[0] == 3);
}

TEST_CASE("unrelated types in one call fail") {
  CHECK(error_of([] { image() * tv::mask(kr::ones({2, 2})); }) == Contains("types: Image, Mask"));
}

TEST_CASE("set_return_type wraps every result, for a scope or for good, on its own thread") {
  const Tensor other = tv::wrap(boxes(), boxes(), {{"canvas_size", kr::IntList{1, 2}}});
  {
    const tv::ReturnType scope("tvTENSOR");
    CHECK(canvas_of(kr::ones({4}) + other) == "[1, 2]");
    CHECK(canvas_of(boxes() + other) == "[8, 9]");
    CHECK(type_of(kr::unbind(image())[2]) == "Image");
    std::thread([] { CHECK(type_of(image() + 1) == "Tensor"); }).join();
  }
  CHECK(tv::set_return_type("TVTensor") == "Tensor");
  CHECK(type_of(image() + 1) == "Image");
  CHECK(tv::set_return_type("tensor") == "TVTensor");
  CHECK(error_of([] { tv::set_return_type("Image"); }) == Contains("Tensor or TVTensor"));
}

TEST_CASE("wrap shares the storage and replaces metadata, which the printed form shows") {
  const Tensor data = Tensor::of<int64_t>({5, 6, 7, 8}, {1, 4});
  const Tensor x = tv::wrap(data, boxes(), {{"format", "xywh"}, {"clamping_mode", std::nullopt}});
  CHECK(x.bytes() == data.bytes());
  CHECK(kr::to_string(x, {.line_width = 100}) ==
        "BoundingBoxes([[5, 6, 7, 8]], format='XYWH', canvas_size=[8, 9], clamping_mode=None)");
  CHECK(type_of(tv::wrap(image(), tv::mask(data))) == "Mask");
  CHECK(error_of([&] { tv::wrap(data, x, {{"size", 1}}); }) == Contains("no metadata \"size\""));
  CHECK(error_of([&] { tv::wrap(x, data); }) == Contains("must be a TVTensor"));
}

TEST_CASE("a user's derived type and its metadata survive wrap and clone") {
  const auto type = kr::TensorType::define({"Labelled", kr::TensorType("BoundingBoxes")});
  const Tensor x = kr::as_subclass(boxes(), type, {{"label", "cat"}});
  for (const Tensor& copy : {kr::clone(x), tv::wrap(kr::ones({2, 4}), x)}) {
    CHECK(type_of(copy) == "Labelled");
    CHECK(canvas_of(copy) == "[8, 9]");
    CHECK(kr::metadata_of<std::string_view>(copy, "label") == "cat");
  }
  CHECK(type_of(x + boxes()) == "Tensor");
}

TEST_CASE("reading the shape, the dtype or the device enters no handler") {
  const auto refuse = [](kr::Call& call) { return call.decline(); };
  const auto type = kr::TensorType::define({"Shy", kr::TensorType("Image"), kr::closure(refuse)});
  const Tensor x = kr::as_subclass(image(), type);
  CHECK(kr::text(x, x.dim(), x.device()) == "float32[3, 2, 2]3cpu");
  CHECK(error_of([&] { x + image(); }) == Contains("types: Shy, Image"));
}
