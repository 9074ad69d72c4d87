#include <algorithm>

#include "samples.hpp"

namespace {

using Triple = std::tuple<Tensor, Tensor, Tensor>;

// The mean of `term` along `dim`, as a float64 tensor that broadcasts to `x`.
Tensor mean_along(const Tensor& x, int64_t dim, const std::function<double(const Ints&)>& term) {
  Ints sizes = sizes_of(x);
  const int64_t length = std::exchange(sizes[dim], 1);
  const Reals means = tabulate(sizes, [&](Ints at) {
    double total = 0;
    for (; at[dim] < length; ++at[dim]) {
      total += term(at);
    }
    return total / static_cast<double>(length);
  });
  return tensor_of(means, sizes, DType::float64);
}

}  // namespace

TEST_CASE("softmax and log_softmax work along any dimension of any layout") {
  Samples samples(1);
  for (int i = 0; i < 60; ++i) {
    const Tensor x = samples.real(samples.sizes(1500), single_dtypes[i % 3], -8, 8);
    const int64_t dim = samples.below(x.dim());
    const Tensor means =
        mean_along(x, dim, [&](const Ints& at) { return std::exp(element(x, at)); });
    Reals expected = tabulate(sizes_of(x), [&](const Ints& at) {
      return element(x, at) - std::log(element(means, at) * static_cast<double>(x.size(dim)));
    });
    check_elements(aten("_log_softmax", x, dim, false), expected, tolerance_of(x.dtype()));
    for (double& value : expected) {
      value = std::exp(value);
    }
    check_elements(aten("_softmax", x, dim, false), expected, tolerance_of(x.dtype()));
  }
}

TEST_CASE("softmax survives large and masked scores") {
  const Tensor x =
      tensor_of({1e30, 1e30, -inf, -3e38, 0, -inf, -inf, -inf, -inf, 1, not_a_number, 2}, {4, 3});
  Reals expected = {0.5, 0.5, 0, 0, 1, 0};
  expected.resize(12, not_a_number);
  check_elements(aten("_softmax", x, 1, false), expected);
  check_elements(aten("_log_softmax", tensor_of({1e30, 1e30, -inf}), 0, false),
                 {-std::log(2.0), -std::log(2.0), -inf}, 1e-7);
}

TEST_CASE("layer norm and RMS norm follow their definitions") {
  Samples samples(2);
  for (int i = 0; i < 45; ++i) {
    const DType dtype = single_dtypes[i % 3];
    const Tensor x = samples.real(samples.sizes(1500), dtype, -2, 4);
    const int64_t last = x.dim() - 1;
    const Ints shape = {x.size(last)};
    const Tensor weight = i % 2 == 0 ? samples.real(shape, dtype, -1, 1) : Tensor();
    const Tensor bias = i % 4 < 2 ? samples.real(shape, dtype, -1, 1) : Tensor();
    const auto scale = [&](const Ints& at) { return weight ? element(weight, at) : 1; };
    const double eps = 0.125;
    const double tolerance = 2 * tolerance_of(dtype);

    const Tensor means = mean_along(x, last, [&](const Ints& at) { return element(x, at); });
    const auto centred = [&](const Ints& at) { return element(x, at) - element(means, at); };
    const Tensor variances =
        mean_along(x, last, [&](const Ints& at) { return centred(at) * centred(at); });
    const auto inverse = [&](const Ints& at) {
      return 1 / std::sqrt(element(variances, at) + eps);
    };
    const Triple results = aten<Triple>("native_layer_norm", x, shape, weight, bias, eps);
    check_elements(std::get<0>(results),
                   tabulate(sizes_of(x),
                            [&](const Ints& at) {
                              return centred(at) * inverse(at) * scale(at) +
                                     (bias ? element(bias, at) : 0);
                            }),
                   tolerance);
    check_elements(std::get<1>(results), elements(means), tolerance);
    check_elements(std::get<2>(results), tabulate(sizes_of(means), inverse), tolerance);

    const Tensor squares =
        mean_along(x, last, [&](const Ints& at) { return std::pow(element(x, at), 2); });
    check_elements(aten("rms_norm", x, shape, weight, eps),
                   tabulate(sizes_of(x),
                            [&](const Ints& at) {
                              return element(x, at) / std::sqrt(element(squares, at) + eps) *
                                     scale(at);
                            }),
                   tolerance);
  }
}

TEST_CASE("layer norm is not thrown by a large offset") {
  const auto normalized = [](const Reals& line) {
    return std::get<0>(aten<Triple>("native_layer_norm", tensor_of(line), Ints{std::ssize(line)},
                                    Tensor(), Tensor(), 1e-12));
  };
  check_elements(normalized(Reals(385, 1234.567)), Reals(385, 0));
  check_elements(normalized({1e6 - 1, 1e6 + 1, 1e6 + 1, 1e6 - 1}), {-1, 1, 1, -1}, 1e-6);
}

TEST_CASE("batch norm applies each channel's statistics in any layout") {
  Samples samples(3);
  for (int i = 0; i < 45; ++i) {
    const DType dtype = single_dtypes[i % 3];
    Ints sizes = samples.sizes(1000);
    sizes.insert(sizes.begin(), 2);
    const Tensor x = samples.real(sizes, dtype, -2, 2);
    const Tensor mean = samples.real({sizes[1]}, dtype, -1, 1);
    const Tensor variance = samples.real({sizes[1]}, dtype, 0.5, 2);
    const Tensor weight = i % 2 == 0 ? samples.real({sizes[1]}, dtype, -1, 1) : Tensor();
    const Tensor bias = i % 4 < 2 ? samples.real({sizes[1]}, dtype, -1, 1) : Tensor();
    check_elements(aten("batch_norm", x, weight, bias, mean, variance, false, 0.1, 0.01, false),
                   tabulate(sizes,
                            [&](const Ints& at) {
                              const Ints c = {at[1]};
                              const double standard = (element(x, at) - element(mean, c)) /
                                                      std::sqrt(element(variance, c) + 0.01);
                              return standard * (weight ? element(weight, c) : 1) +
                                     (bias ? element(bias, c) : 0);
                            }),
                   tolerance_of(dtype));
  }
}
