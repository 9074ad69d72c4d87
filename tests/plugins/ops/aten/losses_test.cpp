#include "examples.hpp"

#include <cmath>

namespace {

enum : int64_t { each, averaged, summed };

Tensor numbers(kr::List<float> values) { return Tensor::of<float>(values); }
Tensor classes(kr::IntList values) { return Tensor::of<int64_t>(values); }
doctest::Approx about(const Tensor& loss) { return doctest::Approx(loss.item().to<double>()); }

}  // namespace

TEST_CASE("a loss is left as it is, averaged or summed") {
  const Tensor x = numbers({0.5, 3});
  const Tensor y = numbers({0, 0});
  CHECK(floats_of(huber_loss(x, y, each)) == Floats{0.125, 2.5});
  CHECK(floats_of(mse_loss(x, y, averaged)) == Floats{4.625});
  CHECK(floats_of(l1_loss(x, y, summed)) == Floats{3.5});
  CHECK(error_of([&] { mse_loss(x, y, 3); }) == Contains("or 2 (sum), got 3"));
}

TEST_CASE("binary cross entropy is finite for a wrong certainty, and takes only probabilities") {
  CHECK(about(binary_cross_entropy(numbers({0}), numbers({1}))) == 100);
  CHECK(error_of([] {
          binary_cross_entropy(numbers({0.5, 1.5}), numbers({1, 1}));
        }) == Contains("from 0 to 1, got 1.5"));
}

TEST_CASE("a mean over classes divides by the weights of the targets that count") {
  const Tensor log_p = -counting({3, 2});
  CHECK(about(nll_loss(log_p, classes({1, -100, 0}), numbers({1, 3}))) == (1 * 3 + 4 * 1) / 4.0);
  CHECK(about(cross_entropy_loss(kr::zeros({1, 4}), classes({2}))) == std::log(4));
}

TEST_CASE("a class that does not exist is an error") {
  const Tensor scores = counting({1, 2});
  CHECK(error_of([&] { nll_loss(scores, classes({2})); }) == Contains("out of range"));
  CHECK(error_of([&] { nll_loss(scores, classes({-1})); }) == Contains("out of range"));
  CHECK(error_of([&] { multi_margin_loss(scores, classes({2})); }) == Contains("out of range"));
  CHECK(error_of([] {
          multilabel_margin_loss(numbers({0, 0}), classes({0, -2}));
        }) == Contains("got -2"));
}

TEST_CASE("the CTC loss adds up every alignment") {
  // Of the four paths of two steps, three spell the one label.
  const Tensor log_p = kr::full({2, 1, 2}, std::log(0.5));
  const auto loss = [&](kr::IntList labels, int64_t steps) {
    return ctc_loss(log_p, classes(labels), kr::IntList{steps}, kr::IntList{labels.length()});
  };
  CHECK(about(loss({1}, 2)) == -std::log(0.75));
  CHECK(floats_of(loss({1, 1}, 2)) == Floats{INFINITY});
  CHECK(error_of([&] { loss({1}, 3); }) == Contains("lengths from 0 to 2, got [3]"));
  CHECK(error_of([&] { loss({2}, 2); }) == Contains("out of range"));
}
