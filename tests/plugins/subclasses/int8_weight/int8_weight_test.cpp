#include "support/checks.hpp"

#include <keyrail/keyrail.hpp>
#include <keyrail/subclass.hpp>

using kr::Tensor;
using Floats = std::vector<float>;

namespace {

Tensor wrap(const Tensor& matrix) { return kr::Operator("int8_weight::wrap").call(matrix); }

Tensor waves(kr::IntList sizes) {
  return kr::reshape(kr::sin(kr::arange(static_cast<double>(kr::product(sizes)))), sizes);
}

// The largest difference, as a share of the largest expected magnitude.
double error_in(const Tensor& actual, const Tensor& expected) {
  REQUIRE(sizes_of(actual) == sizes_of(expected));
  const Tensor difference = kr::abs(actual.to(kr::Device()) - expected);
  return (kr::max(difference) / kr::max(kr::abs(expected))).item().to<double>();
}

kr::Method load(const std::string& name, const kr::ModelOptions& options = {}) {
  return kr::Model::load(KEYRAIL_FIXTURES "/pt2/" + name + ".pt2", options).method();
}

}  // namespace

TEST_CASE("each row is held as int8 values and its own scale") {
  const Tensor weight = wrap(Tensor::of<float>({254, -3.2F, 0, 0, -127, 0.6F}, {3, 2}));
  const Tensor& values = kr::metadata_of<Tensor>(weight, "values");
  CHECK(values.dtype() == kr::DType::int8);
  CHECK(values.to_vector<float>() == Floats{127, -2, 0, 0, -127, 1});
  CHECK(kr::metadata_of<Tensor>(weight, "scale").to_vector<float>() == Floats{2, 0, 1});
  CHECK((weight + 0).to_vector<float>() == Floats{254, -4, 0, 0, -127, 1});
  CHECK(kr::clone(kr::t(weight)).to_vector<float>() == Floats{254, 0, -127, -4, 0, 1});
}

TEST_CASE("products and embeddings never hold the whole weight as floats") {
  const Tensor weight = wrap(waves({1000, 300}));
  const Tensor floats = kr::clone(weight);
  const Tensor x = waves({3, 300});
  const Tensor bias = waves({1000});
  const Tensor indices = Tensor::of<int64_t>({999, 0, 4, 4}, {2, 2});
  const auto results_with = [&](const Tensor& matrix) {
    return std::vector{kr::linear(x, matrix, bias), kr::mm(x, kr::transpose(matrix, -1, 0)),
                       kr::addmm(bias, x, kr::permute(matrix, {1, 0}), 2, 3),
                       kr::matmul(kr::unsqueeze(x, 0), kr::t(matrix)),
                       kr::embedding(matrix, indices)};
  };
  const std::vector<Tensor> expected = results_with(floats);
  const std::vector<Tensor> results = results_with(weight);
  for (size_t i = 0; i < results.size(); ++i) {
    CHECK(error_in(results[i], expected[i]) < 1e-5);
  }
  CHECK(error_in(kr::mm(waves({2, 1000}), weight), kr::mm(waves({2, 1000}), floats)) == 0);

  // An input of another wrapper type sees the floats that it is multiplied with.
  static int64_t largest = 0;
  static kr::TensorType spy;
  const auto dispatch = [](kr::Call& call) {
    largest = std::max(largest, call.arg<Tensor>(1).storage() ? call.arg<Tensor>(1).numel() : 0);
    return call.arg<Tensor>(1).storage() ? kr::call_unwrapped(call, spy,
                                                              [](const Tensor&) {
                                                                return waves({3, 300});
                                                              })
                                         : call.decline();
  };
  spy = kr::TensorType::define({.name = "Spy", .dispatch = kr::closure(dispatch)});
  kr::linear(kr::make_wrapper(spy, x.sizes(), {}, x.dtype(), {}, {}), weight);
  CHECK(largest > 0);
  CHECK(largest < weight.numel() / 2);
}

TEST_CASE("what int8 cannot hold is refused, and so are writes and wrong sizes") {
  const Tensor weight = wrap(waves({4, 3}));
  CHECK(error_of([] { wrap(kr::ones({3})); }) == Contains("expected a matrix of floats"));
  CHECK(error_of([] { wrap(kr::ones({2, 2}) / 0); }) == Contains("a NaN or an infinity"));
  CHECK(error_of([] { wrap(kr::zeros({2, 2}) / 0); }) == Contains("a NaN or an infinity"));
  CHECK(error_of([&] { kr::mul_(weight, 2); }) == Contains("int8_weight is read-only"));
  CHECK(error_of([&] { kr::zero_(kr::select(weight, 0, 1)); }) == Contains("read-only"));
  CHECK(error_of([&] { kr::linear(kr::ones({2}), weight); }) == Contains("inner sizes"));
  CHECK(error_of([&] { kr::linear(kr::ones({3}), weight, kr::ones({5})); }) == Contains("bias"));
}

TEST_CASE("operators that move a storage's bytes get the floats") {
  kr::add_search_folder(DEFERRED_FOLDER);
  const Tensor weight = wrap(Tensor::of<float>({127, 1, -2, 127}, {2, 2}));
  const Tensor moved = weight.to(kr::Device("deferred"));
  CHECK(moved.to_vector<float>() == Floats{127, 1, -2, 127});
  CHECK(error_of([&] { kr::copy_(weight, moved); }) == Contains("int8_weight is read-only"));
  CHECK(kr::as_strided_scatter(weight, kr::zeros({2}), {2}, {3}).to_vector<float>() ==
        Floats{0, 1, -2, 0});
}

TEST_CASE("a wrapped matrix keeps its names") {
  const Tensor matrix = waves({4, 3});
  matrix.set_names({"O", "I"});
  CHECK(kr::t(wrap(matrix)).names() == std::vector<std::string>{"I", "O"});
}

TEST_CASE("a model's weights are wrapped as it loads, on any device") {
  kr::add_search_folder(DEFERRED_FOLDER);
  for (const char* name : {"mlp", "mlp.decomposed", "transformer", "transformer.decomposed",
                           "tied_weights", "strided_weights"}) {
    const kr::Method plain = load(name);
    const Tensor expected = plain.run(plain.sample_inputs()).tensor();
    for (const char* device : {"cpu", "deferred"}) {
      CAPTURE(name);
      const kr::Method wrapped = load(
          name, {.device = device, .fallback = kr::Fallback::allow, .wrap_weights = "int8_weight"});
      const double error = error_in(wrapped.run(plain.sample_inputs()).tensor(), expected);
      CHECK(error > 1e-5);
      CHECK(error < 0.03);
    }
  }
}

TEST_CASE("only a wrapper type can wrap weights") {
  CHECK(error_of([] { load("mlp", {.wrap_weights = "Image"}); }) == Contains("is no wrapper"));
  CHECK(error_of([] { load("mlp", {.wrap_weights = "int4"}); }) == Contains("int8_weight"));
}
