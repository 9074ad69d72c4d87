#include <keyrail/scope.hpp>

#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "array.hpp"

namespace {

using kr::DType;
using kr::Tensor;

struct Layer {
  Tensor weight;
  Tensor bias = {};
  Ints stride = {1, 1};
  Ints padding = {0, 0};
  Ints dilation = {1, 1};
  bool transposed = false;
  Ints output_padding = {0, 0};
  int64_t groups = 1;

  Tensor run(const Tensor& input) const {
    return aten("convolution", input, weight, bias, kr::IntList(stride), kr::IntList(padding),
                kr::IntList(dilation), transposed, kr::IntList(output_padding), groups);
  }

  Ints result_sizes(const Ints& input) const {
    Ints sizes = {input[0], transposed ? weight.size(1) * groups : weight.size(0)};
    for (size_t d = 0; d < stride.size(); ++d) {
      const int64_t reach = dilation[d] * (weight.sizes()[d + 2] - 1) - 2 * padding[d];
      sizes.push_back(transposed ? (input[d + 2] - 1) * stride[d] + reach + output_padding[d] + 1
                                 : (input[d + 2] - reach - 1) / stride[d] + 1);
    }
    return sizes;
  }

  // Each weight joins an element of a feature map to one of an image. Transposing swaps their
  // roles.
  Array reference(const Array& input) const {
    Array out(result_sizes(input.sizes));
    const Array weights(weight);
    const Ints& image_sizes = transposed ? out.sizes : input.sizes;
    const Ints& feature_sizes = transposed ? input.sizes : out.sizes;
    const std::vector<Ints> taps = indices_of({weights.sizes.begin() + 1, weights.sizes.end()});
    Ints image(image_sizes.size());
    for (const Ints& feature : indices_of(feature_sizes)) {
      const double* factor = &weights.values[feature[1] * taps.size()];
      for (const Ints& tap : taps) {
        image[0] = feature[0];
        image[1] = feature[1] / (weights.sizes[0] / groups) * weights.sizes[1] + tap[0];
        bool is_inside = true;
        for (size_t d = 0; d < stride.size(); ++d) {
          image[d + 2] = feature[d + 2] * stride[d] - padding[d] + tap[d + 1] * dilation[d];
          is_inside = is_inside && image[d + 2] >= 0 && image[d + 2] < image_sizes[d + 2];
        }
        if (is_inside) {
          out(transposed ? image : feature) += *factor * input(transposed ? feature : image);
        }
        ++factor;
      }
    }
    if (bias) {
      const Array biases(bias);
      for (const Ints& index : indices_of(out.sizes)) {
        out(index) += biases.values[index[1]];
      }
    }
    return out;
  }
};

void check_random_layers(DType dtype, int count) {
  std::minstd_rand random;
  const auto pick = [&](const Ints& choices) { return choices[random() % choices.size()]; };
  const auto storing = [&] { return Storing{dtype, Arrangement(random() % 4), random() % 2 == 0}; };
  for (int i = 0; i < count; ++i) {
    const int64_t rank = pick({1, 2, 2, 3});
    Layer layer{{}, {}, {}, {}, {}, pick({0, 0, 1}) == 1, {}, pick({1, 1, 2, 9})};
    const Ints widths = layer.groups == 9 ? Ints{1, 1, 2} : Ints{1, 3, rank == 3 ? 4 : 17};
    Ints weight = {pick(widths) * layer.groups, pick(widths)};
    Ints input = {pick({1, 2}), layer.transposed ? weight[0] : weight[1] * layer.groups};
    for (int64_t d = 0; d < rank; ++d) {
      weight.push_back(pick({1, 2, 3}));
      layer.stride.push_back(pick({1, 1, 2, 3}));
      layer.dilation.push_back(pick({1, 1, 2}));
      layer.padding.push_back(pick({0, 0, 1, 2}));
      layer.output_padding.push_back(layer.transposed ? pick({0, layer.stride[d] - 1}) : 0);
      const int64_t reach = layer.dilation[d] * (weight.back() - 1) - 2 * layer.padding[d];
      const int64_t least = 1 + std::max<int64_t>(layer.transposed ? -reach : reach, 0);
      input.push_back(least + pick({0, 1, rank == 3 ? 2 : 5}));
    }
    layer.weight = small_integers(weight, storing());
    if (pick({0, 1}) == 1) {
      layer.bias = small_integers({layer.result_sizes(input)[1]}, {dtype, Arrangement::spread});
    }
    INFO("input ", input, ", weight ", weight, ", stride ", layer.stride, ", padding ",
         layer.padding, ", dilation ", layer.dilation, ", groups ", layer.groups, ", transposed ",
         layer.transposed);
    const Tensor image = small_integers(input, storing());
    CHECK(distance(layer.run(image), layer.reference(image)) == 0);
  }
}

struct FusedLayer {
  Layer layer;
  Tensor scale = {};
  Tensor residual = {};
  std::string_view activation = "none";

  Tensor run(const Tensor& input) const {
    return kr::Operator("fused::convolution")
        .call<Tensor>(input, layer.weight, scale, layer.bias, residual, kr::IntList(layer.stride),
                      kr::IntList(layer.padding), kr::IntList(layer.dilation), layer.groups,
                      activation);
  }

  double activated(double x) const {
    if (activation == "relu" || activation == "relu6") {
      return std::clamp(x, 0.0, activation == "relu" ? HUGE_VAL : 6);
    }
    if (activation == "hardswish") {
      return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    }
    return activation == "tanh" ? std::tanh(x) : x;
  }

  Array reference(const Array& input) const {
    Layer unbiased = layer;
    unbiased.bias = {};
    Array out = unbiased.reference(input);
    const Array zero(Ints{1});
    const Array scales = scale ? Array(scale) : zero;
    const Array biases = layer.bias ? Array(layer.bias) : zero;
    const Array residuals = residual ? Array(residual) : zero;
    for (const Ints& index : indices_of(out.sizes)) {
      out(index) = activated(out(index) * (scale ? scales({index[1]}) : 1) + biases({index[1]}) +
                             residuals(index));
    }
    return out;
  }
};

class RandomLayers {
 public:
  int64_t pick(const Ints& choices) { return choices[random_() % choices.size()]; }

  Tensor tensor(const Ints& sizes) {
    return small_integers(
        sizes, {DType::float32, Arrangement(pick({0, 1, 2, 2, 2, 3})), pick({0, 1, 1}) == 1});
  }

  // With each of a scale, a bias and a residual, or without.
  FusedLayer fused(Layer layer, const Ints& input, std::string_view activation) {
    const Ints sizes = layer.result_sizes(input);
    const auto perhaps = [&](const Ints& of) { return pick({0, 1}) == 1 ? tensor(of) : Tensor(); };
    layer.bias = perhaps({sizes[1]});
    return {layer, perhaps({sizes[1]}), perhaps(sizes), activation};
  }

 private:
  std::minstd_rand random_;
};

// The input's channels repeat a few, so that a large layer has a reference that is quick: the same
// layer with the weights of like channels added up.
void check_large_layer(RandomLayers& random, const Ints& sizes, int64_t filters,
                       const Ints& padding) {
  const int64_t distinct = sizes[1] % 2 == 0 ? 2 : 3;
  const Ints repeats = {1, sizes[1] / distinct, 1, 1};
  const Tensor few = small_integers({sizes[0], distinct, sizes[2], sizes[3]});
  const Tensor input = random.tensor(sizes);
  aten("copy_", input, aten("repeat", few, kr::IntList(repeats)), false);
  FusedLayer large =
      random.fused({.weight = random.tensor({filters, sizes[1], 3, 3}), .padding = padding}, sizes,
                   random.pick({0, 1}) == 1 ? "relu" : "none");
  FusedLayer small = large;
  const Ints split = {filters, repeats[1], distinct, 3, 3};
  small.layer.weight = aten(
      "sum.dim_IntList", aten("reshape", large.layer.weight, kr::IntList(split)), kr::IntList({1}));
  const Array expected = small.reference(few);
  const double largest = *std::max_element(expected.values.begin(), expected.values.end());
  for (const uint32_t threads : {1, 2}) {
    INFO("input ", sizes, ", filters ", filters, ", padding ", padding, ", threads ", threads);
    const kr::Scope scope({.threads = threads});
    CHECK(distance(large.run(input), expected) < 4e-6 * largest);
  }
}

}  // namespace

TEST_CASE("convolution is right for any rank, window, groups and strides") {
  check_random_layers(DType::float32, 400);
}

TEST_CASE("convolution is right in the other floating dtypes") {
  for (const DType dtype : {DType::float64, DType::float16, DType::bfloat16}) {
    check_random_layers(dtype, 40);
  }
}

TEST_CASE("convolution is right when its windows are too many to unroll at once") {
  const Tensor input = small_integers({1, 1, 130, 130}, {DType::float64});
  for (const bool transposed : {false, true}) {
    const Layer layer{.weight = small_integers({1, 1, 9, 9}, {DType::float64}),
                      .transposed = transposed};
    CHECK(distance(layer.run(input), layer.reference(input)) == 0);
  }
}

TEST_CASE("convolution is right with the largest strides and dilations") {
  constexpr int64_t huge = 1'000'000'000;
  const Tensor input = small_integers({1, 16, 5, 5});
  const Tensor weight = small_integers({16, 16, 3, 3});
  for (const Layer& layer :
       {Layer{.weight = weight, .stride = {INT32_MAX, 1}, .padding = {1, 1}},
        Layer{.weight = weight, .padding = {huge, huge}, .dilation = {huge, huge}}}) {
    CHECK(distance(layer.run(input), layer.reference(input)) == 0);
  }
}

TEST_CASE("convolution of an empty batch is empty") {
  const Layer layer{.weight = small_integers({4, 3, 2, 2})};
  CHECK(sizes_of(layer.run(small_integers({0, 3, 5, 5}))) == Ints{0, 4, 4, 4});
}

TEST_CASE("convolution gives PyTorch's strides, inside a model too") {
  const Layer layer{.weight = small_integers({4, 3, 2, 2})};
  const Tensor input = small_integers({1, 3, 5, 5});
  CHECK(layer.run(input).is_contiguous());

  const kr_site site{sizeof(kr_site), 0, "", ""};
  kr::Scope model;
  model.set_site(&site);
  const Tensor out = layer.run(input);
  CHECK(out.is_contiguous());
  CHECK(distance(out, layer.reference(input)) == 0);
}

TEST_CASE("one weight serves any image size and thread count, and follows writes") {
  const Layer layer{.weight = small_integers({20, 5, 3, 3}, {.is_constant = true})};
  for (const int64_t size : {3, 8, 12}) {
    const Tensor input = small_integers({1, 5, size, size});
    for (const uint32_t threads : {1, 4}) {
      const kr::Scope scope({.threads = threads});
      CHECK(distance(layer.run(input), layer.reference(input)) == 0);
    }
    aten("copy_", layer.weight, small_integers({20, 5, 3, 3}));
    CHECK(distance(layer.run(input), layer.reference(input)) == 0);
  }
}

TEST_CASE("threads that run one convolution at once do not disturb one another") {
  const Layer layer{.weight = small_integers({20, 6, 3, 3}, {.is_constant = true}),
                    .padding = {1, 1}};
  const std::vector<Tensor> inputs = {small_integers({1, 6, 12, 12}),
                                      small_integers({1, 6, 12, 12})};
  std::vector<std::vector<Tensor>> outputs(inputs.size(), std::vector<Tensor>(30));
  {
    std::vector<std::jthread> threads;
    threads.reserve(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      threads.emplace_back([&, i] {
        for (Tensor& out : outputs[i]) {
          out = layer.run(inputs[i]);
        }
      });
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Array expected = layer.reference(inputs[i]);
    for (const Tensor& out : outputs[i]) {
      CHECK(distance(out, expected) == 0);
    }
  }
}

TEST_CASE("fused convolution is right for any window, groups, layout and ending") {
  constexpr std::array activations = {"none", "relu", "relu6", "hardswish", "tanh"};
  RandomLayers random;
  for (int i = 0; i < 300; ++i) {
    const bool is_depthwise = i % 3 == 0;
    const int64_t width = random.pick({1, 5, 8, 16, 27, 48, 75});
    Layer layer{{}, {}, {}, {}, {}, false, {}, is_depthwise ? width : random.pick({1, 1, 2})};
    Ints weight = {is_depthwise ? width : width * layer.groups,
                   is_depthwise ? 1 : random.pick({1, 3, 6})};
    Ints sizes = {random.pick({1, 1, 2}), weight[1] * layer.groups};
    for (int64_t rank = random.pick({1, 2, 2}); rank > 0; --rank) {
      weight.push_back(random.pick({1, 1, 2, 3, 5}));
      layer.stride.push_back(random.pick({1, 1, 2, 3}));
      layer.dilation.push_back(random.pick({1, 1, 2, 4}));
      layer.padding.push_back(random.pick({0, 0, 1, 2, 3}));
      const int64_t reach = layer.dilation.back() * (weight.back() - 1) - 2 * layer.padding.back();
      sizes.push_back(1 + std::max<int64_t>(reach, 0) + random.pick({0, 1, 4, 7}));
    }
    layer.weight = random.tensor(weight);
    const FusedLayer fused = random.fused(layer, sizes, activations[i % activations.size()]);
    INFO("input ", sizes, ", weight ", weight, ", stride ", layer.stride, ", padding ",
         layer.padding, ", dilation ", layer.dilation, ", groups ", layer.groups);
    const Tensor input = random.tensor(sizes);
    const Tensor out = fused.run(input);
    CHECK((out.stride(1) == 1 || out.size(1) == 1));
    CHECK(distance(out, fused.reference(input)) < 1e-6);
  }
}

TEST_CASE("fused convolution is right across blocks of pixels and threads") {
  RandomLayers random;
  const Ints sizes = {3, 20, 23, 19};
  for (const int64_t groups : {10, 20}) {
    const FusedLayer fused = random.fused(
        {.weight = random.tensor({20, 20 / groups, 3, 3}), .padding = {1, 1}, .groups = groups},
        sizes, "relu");
    const Tensor input = random.tensor(sizes);
    const Array expected = fused.reference(input);
    for (const uint32_t threads : {1, 2}) {
      const kr::Scope scope({.threads = threads});
      CHECK(distance(fused.run(input), expected) == 0);
    }
  }
}

TEST_CASE("fused convolution is accurate in the large 3x3 layers that take Winograd's algorithm") {
  RandomLayers random;
  check_large_layer(random, {1, 128, 7, 7}, 96, {1, 1});
  check_large_layer(random, {1, 135, 13, 10}, 43, {0, 2});
  check_large_layer(random, {2, 27, 30, 21}, 24, {1, 0});
  for (const int64_t tiles : {5, 7, 9, 11, 13, 14}) {
    check_large_layer(random, {1, 198, 4, 4 * tiles - tiles % 4}, 35, {1, 1});
  }
}

TEST_CASE("fused convolution keeps a NaN through its activation") {
  const Tensor input = small_integers({1, 2, 3, 3});
  set_element(input, {0, 1, 1, 1}, NAN);
  for (const std::string_view activation : {"relu", "relu6", "hardswish"}) {
    const FusedLayer fused{{.weight = small_integers({9, 2, 1, 1})}, {}, {}, activation};
    CHECK(distance(fused.run(input), fused.reference(input)) < 1e-6);
  }
}

TEST_CASE("fused convolution of an empty batch is empty") {
  const FusedLayer fused{{.weight = small_integers({4, 3, 2, 2})}};
  CHECK(sizes_of(fused.run(small_integers({0, 3, 5, 5}))) == Ints{0, 4, 4, 4});
}

TEST_CASE("convolution is right for windows that it sums in pieces") {
  const Storing storing{.arrangement = Arrangement::channels_last};
  for (const int64_t channels : {35, 101}) {
    const Layer layer{.weight = small_integers({27, channels, 2, 3}), .padding = {1, 1}};
    const Tensor input = small_integers({1, channels, 3, 6}, storing);
    CHECK(distance(layer.run(input), layer.reference(input)) == 0);
  }
}

TEST_CASE("convolution rounds a long sum little") {
  // Added one after another in float32, these tenths would be off by 0.016.
  const Tensor input = small_integers({1, 4096, 1, 6}, {.arrangement = Arrangement::channels_last});
  const Layer layer{.weight = small_integers({16, 4096, 1, 1})};
  aten("fill_.Scalar", input, 0.1);
  aten("fill_.Scalar", layer.weight, 1);
  CHECK(distance(layer.run(input), layer.reference(input)) < 0.002);
}
