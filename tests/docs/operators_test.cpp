// The examples of docs/writing-operators.md.
#include "support/checks.hpp"

#include <keyrail/keyrail.hpp>

TEST_CASE("operators are functions") {
  const kr::Tensor x = kr::ones({2, 3}, kr::DType::float32, "cpu");
  const kr::Tensor y = kr::sum(kr::relu(x - 0.5), {1}, /*keepdim=*/true);
  kr::mul_(x, y);         // in place
  kr::neg_out(y, y * 2);  // out= forms take their targets first

  CHECK(x.to_vector<float>() == std::vector<float>(6, 1.5));
  CHECK(y.to_vector<float>() == std::vector<float>(2, -3));
}

TEST_CASE("a plugin's operator runs by its kernel, its formula or its shape rule") {
  kr::add_search_folder(BOXES_FOLDER);
  const kr::Tensor boxes = kr::Tensor::of<float>({0, 0, 4, 2, 1, 2, 4, 7}, {2, 4});
  const auto area = [](const kr::Tensor& given) -> kr::Tensor {
    return kr::Operator("boxes::area").call(given);
  };
  CHECK(area(boxes).to_vector<float>() == std::vector<float>{8, 15});
  CHECK(area(boxes.to(kr::DType::int32)).to_vector<int>() == std::vector{8, 15});
  CHECK(area(boxes.to(kr::Device("meta"))).numel() == 2);
  CHECK(error_of([&] { area(kr::t(boxes)); }) == Contains("expected boxes of [N, 4]"));
}
