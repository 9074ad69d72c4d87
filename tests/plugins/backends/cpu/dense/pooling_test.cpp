#include <cmath>

#include "array.hpp"

namespace {

using kr::DType;
using kr::IntList;
using kr::Tensor;

struct Pool {
  Ints kernel;
  Ints stride;
  Ints padding;
  bool ceil_mode = false;
  Ints dilation = {1, 1};

  std::tuple<Tensor, Tensor> maximum_and_index(const Tensor& input) const {
    return aten<std::tuple<Tensor, Tensor>>("max_pool2d_with_indices", input, IntList(kernel),
                                            IntList(stride), IntList(padding), IntList(dilation),
                                            ceil_mode);
  }
  Tensor maximum(const Tensor& input) const {
    return aten("max_pool2d", input, IntList(kernel), IntList(stride), IntList(padding),
                IntList(dilation), ceil_mode);
  }
  Tensor average(const Tensor& input, bool counts_padding, std::optional<int64_t> divisor) const {
    return aten("avg_pool2d", input, IntList(kernel), IntList(stride), IntList(padding), ceil_mode,
                counts_padding, divisor);
  }

  // The taps of the window at `at` that lie in the image, or in its padding too.
  std::vector<Ints> taps(const Ints& at, const Ints& image, bool with_padding = false) const {
    std::vector<Ints> found;
    for (const Ints& tap : indices_of(kernel)) {
      Ints index = at;
      bool is_inside = true;
      for (size_t d = 0; d < 2; ++d) {
        const int64_t margin = with_padding ? padding[d] : 0;
        index[d + 2] = at[d + 2] * stride[d] - padding[d] + tap[d] * dilation[d];
        is_inside = is_inside && index[d + 2] >= -margin && index[d + 2] < image[d + 2] + margin;
      }
      if (is_inside) {
        found.push_back(index);
      }
    }
    return found;
  }
};

const Pool pools[] = {{{2, 2}, {2, 2}, {0, 0}},
                      {{3, 3}, {2, 2}, {1, 1}},
                      {{3, 2}, {3, 1}, {1, 0}, true},
                      {{2, 4}, {2, 3}, {0, 2}, true}};

std::vector<Tensor> images(DType dtype) {
  return {small_integers({2, 2, 7, 6}, {dtype, Arrangement::spread}),
          small_integers({1, 3, 5, 6}, {dtype, Arrangement::channels_last}),
          small_integers({2, 75, 5, 6}, {dtype, Arrangement::channels_last})};
}

void check_maximum(const Pool& pool, const Tensor& input) {
  INFO(kr::text(input), ", kernel ", pool.kernel);
  const auto [values, indices] = pool.maximum_and_index(input);
  const Array image(input);
  Array largest(sizes_of(values));
  Array where(sizes_of(values));
  for (const Ints& at : indices_of(largest.sizes)) {
    const std::vector<Ints> taps = pool.taps(at, image.sizes);
    Ints winner = taps.front();
    for (const Ints& tap : taps) {
      winner = image(tap) > image(winner) || std::isnan(image(tap)) ? tap : winner;
    }
    largest(at) = image(winner);
    where(at) = winner[2] * image.sizes[3] + winner[3];
  }
  CHECK(distance(values, largest) == 0);
  CHECK(distance(indices, where) == 0);
  CHECK(distance(pool.maximum(input), largest) == 0);
}

void check_average(const Pool& pool, const Tensor& input, bool counts_padding,
                   std::optional<int64_t> divisor) {
  INFO(kr::text(input), ", kernel ", pool.kernel, ", counts padding ", counts_padding);
  const Tensor out = pool.average(input, counts_padding, divisor);
  const Array image(input);
  Array expected(sizes_of(out));
  for (const Ints& at : indices_of(expected.sizes)) {
    for (const Ints& tap : pool.taps(at, image.sizes)) {
      expected(at) += image(tap);
    }
    expected(at) /= divisor.value_or(pool.taps(at, image.sizes, counts_padding).size());
  }
  CHECK(distance(out, expected) == 0);
}

}  // namespace

TEST_CASE("max pooling finds the first of the largest elements in each window") {
  for (const DType dtype : {DType::float32, DType::float64, DType::bfloat16, DType::uint8}) {
    for (const Tensor& input : images(dtype)) {
      for (const Pool& pool : pools) {
        check_maximum(pool, input);
      }
      check_maximum({{2, 3}, {1, 2}, {1, 1}, true, {3, 2}}, input);
    }
  }
}

TEST_CASE("max pooling prefers the last NaN, and finds minus infinity among padding") {
  for (const Tensor& input : images(DType::float32)) {
    for (const Ints& index : indices_of({1, 1, input.size(2), input.size(3)})) {
      set_element(input, index, -HUGE_VAL);
    }
    set_element(input, {0, 1, 1, 1}, NAN);
    set_element(input, {0, 1, 2, 1}, NAN);
    check_maximum(pools[1], input);
  }
}

TEST_CASE("average pooling divides by the taps, with or without padding, or by what it is told") {
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::int64}) {
    for (const Tensor& input : images(dtype)) {
      for (const Pool& pool : pools) {
        check_average(pool, input, true, std::nullopt);
        check_average(pool, input, false, std::nullopt);
      }
      check_average(pools[1], input, true, -1);
    }
  }
}

TEST_CASE("pooling an empty batch gives an empty result") {
  const Tensor input = small_integers({0, 2, 4, 6});
  CHECK(sizes_of(pools[0].maximum(input)) == Ints{0, 2, 2, 3});
  CHECK(sizes_of(pools[0].average(input, true, std::nullopt)) == Ints{0, 2, 2, 3});
}
