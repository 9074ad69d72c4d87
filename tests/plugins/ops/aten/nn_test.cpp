#include "support/checks.hpp"

#include <keyrail/aten.hpp>

#include <cmath>

namespace {

using Doubles = std::vector<double>;
using kr::DType;
using kr::zeros;

kr::Tensor doubles(kr::List<double> values, kr::IntList sizes) {
  return kr::Tensor::of<double>(values, sizes);
}

void check_close(const kr::Tensor& actual, const Doubles& expected) {
  const Doubles values = actual.to_vector<double>();
  REQUIRE(values.size() == expected.size());
  for (size_t i = 0; i < values.size(); ++i) {
    CHECK(values[i] == doctest::Approx(expected[i]).epsilon(1e-12));
  }
}

}  // namespace

TEST_CASE("same padding puts the odd zero after the input") {
  const kr::Tensor result = kr::Operator("aten::conv1d.padding")
                                .call(doubles({1, 2, 3}, {1, 1, 3}), doubles({1, 10}, {1, 1, 2}),
                                      std::nullopt, 1, "same");
  check_close(result, {21, 32, 3});
}

TEST_CASE("convolution refuses arguments that would take a kernel out of bounds") {
  const kr::Tensor x = zeros({1, 4, 5, 5});
  const kr::Tensor w = zeros({6, 4, 3, 3});
  const kr::Operator by_name("aten::conv2d.padding");
  CHECK(error_of([&] { conv2d(x, w, {}, 0); }) == Contains("stride must be from 1"));
  CHECK(error_of([&] { conv2d(x, w, {}, 1, -1); }) == Contains("padding must be from 0"));
  CHECK(error_of([&] { conv2d(x, w, {}, 1, INT64_MAX); }) == Contains("padding must be from 0"));
  CHECK(error_of([&] { conv2d(x, w, {}, {1, 1, 1}); }) == Contains("got [1, 1, 1]"));
  CHECK(error_of([&] { conv2d(x, w, {}, 1, 0, 3); }) == Contains("the kernel spans 7"));
  CHECK(error_of([&] { conv2d(x, w, {}, 1, 0, 1, 0); }) == Contains("groups must be a positive"));
  CHECK(error_of([&] { conv2d(x, w, {}, 1, 0, 1, 4); }) == Contains("groups must be a positive"));
  CHECK(error_of([&] { conv2d(x, w, {}, 1, 0, 1, 2); }) == Contains("takes 8 channels"));
  CHECK(error_of([&] { conv2d(x, w, zeros({4})); }) == Contains("bias must have the sizes [6]"));
  CHECK(error_of([&] { conv2d(x, w.to(DType::float64)); }) == Contains("must have one dtype"));
  CHECK(error_of([&] { conv2d(x, zeros({0, 4, 3, 3})); }) == Contains("must not be empty"));
  CHECK(error_of([&] { by_name.call(x, w, std::nullopt, 2, "same"); }) ==
        Contains("needs a stride of 1"));
  CHECK(error_of([&] { by_name.call(x, w, std::nullopt, 1, "full"); }) == Contains("got \"full\""));
  CHECK(error_of([&] { conv3d(x, w); }) == Contains("weight must be 5-d"));

  const kr::Tensor back = zeros({4, 2, 3, 3});
  CHECK(error_of([&] { conv_transpose2d(x, back, {}, 2, 0, 2); }) == Contains("output_padding"));
  CHECK(error_of([&] { conv_transpose2d(x, back, {}, 1, 4); }) == Contains("leaves nothing"));
}

TEST_CASE("ceil_mode adds a window only if it starts inside the input") {
  CHECK(max_pool1d(zeros({1, 5}), 2, 2, 0, 1, true).size(1) == 3);
  CHECK(max_pool1d(zeros({1, 5}), 2, 2, 1, 1, true).size(1) == 3);
}

TEST_CASE("adaptive pooling averages bins that overlap") {
  check_close(adaptive_avg_pool1d(doubles({1, 2, 4, 8, 15}, {1, 5}), 2), {7.0 / 3, 9});
}

TEST_CASE("pooling refuses windows that do not fit") {
  const kr::Tensor x = zeros({1, 2, 4, 4});
  CHECK(error_of([&] { max_pool2d(x, 0); }) == Contains("the kernel size must be from 1"));
  CHECK(error_of([&] { max_pool2d(x, 5); }) == Contains("the window spans 5"));
  CHECK(error_of([&] { max_pool2d(x, 2, 2, 2); }) == Contains("at most half of the kernel size"));
  CHECK(error_of([&] { max_pool2d(zeros({1, 2, 0, 4}), 2, 2, 1); }) == Contains("[1, 2, 0, 4]"));
  CHECK(error_of([&] { avg_pool2d(x, 2, 2, 0, false, true, 0); }) == Contains("must not be 0"));
  CHECK(error_of([&] { adaptive_avg_pool2d(x, -1); }) == Contains("output_size must be from 0"));
}

TEST_CASE("batch norm in training uses the biased variance and records the unbiased one") {
  const kr::Tensor mean = doubles({0}, {1});
  const kr::Tensor variance = doubles({4}, {1});
  check_close(batch_norm(doubles({1, 3}, {2, 1}), {}, {}, mean, variance, true, 0.25, 0, false),
              {-1, 1});
  check_close(mean, {0.5});
  check_close(variance, {3.5});
}

TEST_CASE("layer norm and RMS norm divide by the deviation and by the root mean square") {
  check_close(layer_norm(doubles({1, 7}, {2}), {2}, doubles({2, 3}, {2}), {}, 0), {-2, 3});
  check_close(rms_norm(doubles({1, 7}, {2}), {2}, {}, 0), {0.2, 1.4});
}

TEST_CASE("normalization refuses parameters of the wrong size or dtype") {
  const kr::Tensor x = zeros({2, 4, 3});
  const kr::Tensor three = zeros({3});
  const kr::Tensor four = zeros({4});
  CHECK(error_of([&] { batch_norm(x, {}, {}, four, three, false, 0, 1, false); }) ==
        Contains("running_var must have the sizes [4], got float32[3]"));
  CHECK(error_of([&] { batch_norm(x, {}, {}, {}, {}, false, 0, 1, false); }) ==
        Contains("are needed unless training"));
  CHECK(error_of([&] { layer_norm(x, {4}); }) == Contains("normalized_shape must be the last"));
  CHECK(error_of([&] { layer_norm(x, {}); }) == Contains("normalized_shape must be the last"));
  CHECK(error_of([&] { layer_norm(x, {3}, {}, four); }) == Contains("bias must have the sizes"));
  CHECK(error_of([&] { layer_norm(x, {3}, three.to(DType::float64)); }) == Contains("one dtype"));
  CHECK(error_of([&] { rms_norm(x, {3}, zeros({1})); }) == Contains("weight must have the sizes"));
  CHECK(error_of([&] { group_norm(x, 3); }) == Contains("divisor of the 4 channels, got 3"));
  CHECK(error_of([&] { native_group_norm(x, {}, {}, 2, 4, 9, 2, 1); }) == Contains("[2, 4, 3]"));
}

TEST_CASE("softmax does not overflow") {
  check_close(softmax(doubles({1000, 1000 + std::log(3.0)}, {2}), 0), {0.25, 0.75});
}

TEST_CASE("attention gives zeros for a query that may see nothing") {
  const kr::Tensor q = zeros({1, 1, 2, 1}, DType::float64);
  const kr::Tensor v = doubles({2, 4}, {1, 1, 2, 1});
  const kr::Tensor mask = kr::Tensor::of<bool>({true, true, false, false}, {2, 2});
  check_close(scaled_dot_product_attention(q, q, v, mask), {3, 0});
  check_close(scaled_dot_product_attention(q, q, v, {}, 0, true), {2, 3});
}

TEST_CASE("attention refuses operands that do not fit together") {
  const kr::Tensor q = zeros({1, 4, 2, 8});
  const auto error = [&](const kr::Tensor& k, const kr::Tensor& v, const kr::Tensor& mask = {},
                         bool causal = false, bool gqa = false) {
    return error_of([&] { scaled_dot_product_attention(q, k, v, mask, 0, causal, {}, gqa); });
  };
  const kr::Tensor three_heads = zeros({1, 3, 2, 8});
  CHECK(error(zeros({1, 4, 2, 7}), q) == Contains("query and key must have one last size"));
  CHECK(error(q, zeros({1, 4, 3, 8})) == Contains("key and value must have one length"));
  CHECK(error(q, q, zeros({2, 3})) ==
        Contains("attn_mask must broadcast to the sizes [1, 4, 2, 2]"));
  CHECK(error(q, q, zeros({2, 2}, DType::int64)) == Contains("attn_mask must be bool"));
  CHECK(error(q, q, zeros({2, 2}), true) == Contains("must be None when is_causal"));
  CHECK(error(three_heads, three_heads) == Contains("broadcast"));
  CHECK(error(three_heads, three_heads, {}, false, true) == Contains("must divide the 4 of query"));
}

TEST_CASE("dropout in training zeroes a share p and scales up the rest") {
  const kr::Tensor x = kr::ones({100, 100, 2});
  const kr::Tensor dropped = dropout(x, 0.75, true);
  CHECK(all((dropped == 0) | (dropped == 4)).item().to<bool>());
  // The standard deviation of this mean is 0.012.
  CHECK(std::abs(mean(dropped).item().to<double>() - 1) < 0.1);
  const kr::Tensor by_channel = feature_dropout(x, 0.5, true);
  CHECK(equal(select(by_channel, 2, 0), select(by_channel, 2, 1)));
  CHECK(dropout(x, 0.75, false).is(x));
  CHECK(error_of([&] { dropout(x, 1.5, false); }) == Contains("p must be from 0 to 1"));
}

TEST_CASE("a packed sequence that has ended keeps its last state") {
  const kr::Tensor one = doubles({1}, {1, 1});
  const auto run = [&](kr::IntList batch_sizes) {
    return rnn_relu(doubles({1, 2, 3}, {3, 1}), kr::Tensor::of<int64_t>(batch_sizes),
                    doubles({0, 0}, {1, 2, 1}), {one, one * 10}, false, 1, 0, false, false);
  };
  check_close(std::get<1>(run({2, 1})), {13, 2});
  CHECK(error_of([&] { run({1, 2}); }) == Contains("batch_sizes must descend"));
  CHECK(error_of([&] { run({2, 2}); }) == Contains("batch_sizes must add up"));
}

TEST_CASE("a recurrent network carries its state in each direction") {
  const kr::Tensor one = doubles({1}, {1, 1});
  const kr::Tensor ten = doubles({10}, {1, 1});
  const auto [output, last] = rnn_relu(doubles({1, 2, 3}, {3, 1, 1}), doubles({0, 0}, {2, 1, 1}),
                                       {one, ten, one, ten}, false, 1, 0, false, true, false);
  check_close(output, {1, 321, 12, 32, 123, 3});
  check_close(last, {123, 321});
}

TEST_CASE("a recurrent network refuses states and weights that would only broadcast") {
  const kr::Tensor x = zeros({3, 2, 4});
  const kr::Tensor h = zeros({1, 2, 5});
  const kr::Tensor w_ih = zeros({20, 4});
  const kr::Tensor w_hh = zeros({20, 5});
  const auto error = [&](kr::TensorList hx, kr::TensorList params, int64_t layers = 1) {
    return error_of([&] { lstm(x, hx, params, false, layers, 0, false, false, false); });
  };
  CHECK(error({h}, {w_ih, w_hh}) == Contains("hx must be a hidden state and a cell state"));
  CHECK(error({h, zeros({1, 1, 5})}, {w_ih, w_hh}) == Contains("must have the sizes [1, 2, 5]"));
  CHECK(error({h, h}, {w_ih}) == Contains("params must have 2 tensors"));
  CHECK(error({h, h}, {w_ih, zeros({1, 5})}) == Contains("weight_hh must have the sizes [20, 5]"));
  CHECK(error({h, h}, {w_ih, w_hh}, 2) == Contains("must have the sizes [2, 2, 5]"));
  CHECK(error({h, h}, {}, 0) == Contains("at least one step and one layer"));
}
