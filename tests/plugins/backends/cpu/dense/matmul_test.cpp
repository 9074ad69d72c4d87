#include <keyrail/scope.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <thread>

#include "array.hpp"

namespace {

using kr::DType;
using kr::Tensor;

constexpr Arrangement arrangements[] = {Arrangement::row_major, Arrangement::column_major,
                                        Arrangement::spread};

// `right` is one matrix, or one for each of the left's.
Array product_of(const Array& left, const Array& right) {
  const int64_t depth = left.sizes.back();
  const int64_t columns = right.sizes.back();
  Ints sizes = left.sizes;
  sizes.back() = columns;
  Array out(sizes);
  for (int64_t i = 0; i < static_cast<int64_t>(out.values.size()); ++i) {
    const int64_t batch = right.sizes.size() == 3 ? i / columns / sizes[1] : 0;
    const double* const row = left.values.data() + i / columns * depth;
    const double* const column = right.values.data() + batch * depth * columns + i % columns;
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k) {
      sum += row[k] * column[k * columns];
    }
    out.values[i] = sum;
  }
  return out;
}

Array combined(double alpha, Array product, double beta, const Array& addend) {
  for (const Ints& index : indices_of(product.sizes)) {
    product(index) = alpha * product(index) + beta * addend(index);
  }
  return product;
}

Tensor transposed(const Tensor& matrix) {
  return matrix.restrided({matrix.size(1), matrix.size(0)}, {matrix.stride(1), matrix.stride(0)},
                          matrix.storage_offset());
}

}  // namespace

TEST_CASE("mm is right at every edge of a tile, for weights and for other tensors") {
  for (const int64_t rows : {1, 2, 3, 5, 6, 7, 8, 13}) {
    for (const int64_t columns : {1, 3, 16, 17, 32, 40, 48, 64, 71}) {
      for (const bool is_constant : {false, true}) {
        for (const Arrangement arrangement : arrangements) {
          INFO(rows, " by ", columns, ", constant ", is_constant, ", arrangement ", arrangement);
          const Tensor left = small_integers({rows, 21});
          const Tensor right = small_integers(
              {21, columns}, {.arrangement = arrangement, .is_constant = is_constant});
          CHECK(distance(aten("mm", left, right), product_of(left, right)) == 0);
        }
      }
    }
  }
}

TEST_CASE("mm is right for tall, wide and deep matrices on one thread and on several") {
  for (const Ints& shape : {Ints{250, 9, 70}, Ints{7, 1100, 70}, Ints{1, 600, 300},
                            Ints{500, 40, 1}, Ints{100, 90, 5}}) {
    for (const Arrangement arrangement : arrangements) {
      const Tensor left = small_integers({shape[0], shape[1]}, {.arrangement = arrangement});
      const Tensor right = small_integers({shape[1], shape[2]}, {.arrangement = arrangement});
      const Tensor weight = small_integers(
          {shape[1], shape[2]}, {.arrangement = Arrangement::column_major, .is_constant = true});
      for (const uint32_t threads : {1, 4}) {
        INFO(shape, ", arrangement ", arrangement, ", threads ", threads);
        const kr::Scope scope({.threads = threads});
        CHECK(distance(aten("mm", left, right), product_of(left, right)) == 0);
        CHECK(distance(aten("mm", left, weight), product_of(left, weight)) == 0);
      }
    }
  }
}

TEST_CASE("a large addmm is right whichever way its operands are stored") {
  const Tensor self = small_integers({259});
  for (const Arrangement arrangement : arrangements) {
    const Tensor left = small_integers({260, 270}, {.arrangement = arrangement});
    const Tensor right = small_integers({270, 259}, {.arrangement = arrangement});
    const Array product = product_of(left, right);
    CHECK(distance(aten("mm", left, right), product) == 0);
    CHECK(distance(aten("addmm", self, left, right, 1, 2), combined(2, product, 1, self)) == 0);
  }
}

TEST_CASE("products are right in every dtype, and integers wrap") {
  for (const DType dtype : kr::each_real_dtype) {
    for (const bool is_constant : {false, true}) {
      if (dtype != DType::boolean) {
        INFO(kr::name_of(dtype), ", constant ", is_constant);
        const Tensor self = small_integers({35, 1}, {dtype});
        const Tensor left = small_integers({35, 70}, {dtype, Arrangement::spread});
        const Tensor right =
            small_integers({70, 37}, {dtype, Arrangement::column_major, is_constant});
        const Tensor out = aten("addmm", self, left, right, 3, 5);
        CHECK(out.dtype() == dtype);
        CHECK(distance(out, combined(5, product_of(left, right), 3, self)) == 0);
      }
    }
  }
}

TEST_CASE("bmm multiplies each pair, also when one side is expanded") {
  for (const DType dtype : {DType::float32, DType::bfloat16, DType::float64, DType::int32}) {
    for (const bool is_constant : {false, true}) {
      for (const Arrangement arrangement : arrangements) {
        const Tensor left = small_integers({3, 7, 10}, {dtype, arrangement});
        const Tensor right = small_integers({3, 10, 18}, {dtype, arrangement, is_constant});
        const Tensor expanded =
            right.restrided(right.sizes(), {0, right.stride(1), right.stride(2)}, 0);
        CHECK(distance(aten("bmm", left, right), product_of(left, right)) == 0);
        CHECK(distance(aten("bmm", left, expanded), product_of(left, expanded)) == 0);
      }
    }
  }
}

TEST_CASE("linear takes an input of any rank and strides") {
  const Tensor bias = small_integers({20}, {.arrangement = Arrangement::spread});
  for (const Ints& sizes : {Ints{19}, Ints{1, 19}, Ints{4, 19}, Ints{2, 1, 3, 19}}) {
    for (const Arrangement arrangement : arrangements) {
      for (const bool is_constant : {false, true}) {
        INFO(sizes, ", arrangement ", arrangement, ", constant ", is_constant);
        const Tensor input = small_integers(sizes, {.arrangement = arrangement});
        const Tensor weight = small_integers({20, 19}, {.is_constant = is_constant});
        const Array product = product_of(input, transposed(weight));
        CHECK(distance(aten("linear", input, weight), product) == 0);
        CHECK(distance(aten("linear", input, weight, bias), combined(1, product, 1, bias)) == 0);
      }
    }
  }
}

TEST_CASE("addmm broadcasts and scales what it adds") {
  const Tensor left = small_integers({5, 4});
  const Tensor right = small_integers({4, 5});
  for (const Ints& sizes : {Ints{}, Ints{1}, Ints{5}, Ints{1, 5}, Ints{5, 1}, Ints{5, 5}}) {
    for (const double beta : {1.0, -0.5}) {
      INFO(sizes, ", beta ", beta);
      const Tensor self = small_integers(sizes);
      CHECK(distance(aten("addmm", self, left, right, beta, 0.25),
                     combined(0.25, product_of(left, right), beta, self)) == 0);
    }
  }
}

TEST_CASE("addmm does not read a term whose factor is 0") {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Tensor clean = small_integers({3, 3}, {dtype});
    const Tensor spoiled = small_integers({3, 3}, {dtype});
    set_element(spoiled, {1, 1}, NAN);
    CHECK(distance(aten("addmm", spoiled, clean, clean, 0, 1), product_of(clean, clean)) == 0);
    CHECK(distance(aten("addmm", clean, spoiled, spoiled, 1, 0), clean) == 0);
  }
}

TEST_CASE("a product of depth 0 is zero, and one with no rows is empty") {
  for (const DType dtype : {DType::float32, DType::float16, DType::float64, DType::int64}) {
    const Tensor left = small_integers({2, 0}, {dtype});
    const Tensor right = small_integers({0, 3}, {.dtype = dtype, .is_constant = true});
    const Tensor self = small_integers({2, 3}, {dtype});
    CHECK(distance(aten("mm", left, right), Array(Ints{2, 3})) == 0);
    CHECK(distance(aten("addmm", self, left, right), self) == 0);
    CHECK(sizes_of(aten("linear", right, self)) == Ints{0, 2});
  }
}

TEST_CASE("a weight is packed once, and again after an operator writes to it") {
  const Tensor input = small_integers({6, 8});
  const Tensor weight = small_integers({8, 8}, {.is_constant = true});
  const Array before = product_of(input, transposed(weight));
  CHECK(distance(aten("mm", input, transposed(weight)), before) == 0);

  // This write goes round the version, so only a kernel that packs again would see it.
  set_element(weight, {0, 0}, 100);
  CHECK(distance(aten("mm", input, transposed(weight)), before) == 0);

  aten("copy_", weight, small_integers({8, 8}));
  CHECK(distance(aten("mm", input, transposed(weight)), product_of(input, transposed(weight))) ==
        0);
}

TEST_CASE("views of one weight do not share a packed copy, and old copies are dropped") {
  const Tensor weight = small_integers({8, 8}, {.is_constant = true});
  const Tensor input = small_integers({6, 8});
  const auto check_columns = [&](int64_t first, int64_t count) {
    const Tensor view = weight.restrided({8, count}, {8, 1}, first);
    CHECK(distance(aten("mm", input, view), product_of(input, view)) == 0);
  };
  check_columns(0, 8);
  CHECK(distance(aten("linear", input, weight), product_of(input, transposed(weight))) == 0);
  for (int64_t first = 1; first <= 4; ++first) {
    check_columns(first, 4);
  }
  set_element(weight, {0, 0}, 100);
  check_columns(0, 8);
}

TEST_CASE("threads that share a weight each get their own product") {
  const Tensor weight = small_integers({70, 40}, {.is_constant = true});
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs(4);
  inputs.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    inputs.push_back(small_integers({9, 40}));
  }
  {
    std::vector<std::jthread> threads;
    threads.reserve(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      threads.emplace_back([&, i] { outputs[i] = aten("linear", inputs[i], weight); });
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    CHECK(distance(outputs[i], product_of(inputs[i], transposed(weight))) == 0);
  }
}

TEST_CASE("fused::linear adds its bias and its residual, and only then activates") {
  const kr::Operator linear("fused::linear");
  for (const Ints& shape : {Ints{1, 9, 300}, Ints{2, 9, 150}, Ints{3, 5, 1}, Ints{11, 4100, 37},
                            Ints{200, 30, 70}, Ints{4, 0, 3}}) {
    for (const Arrangement arrangement : arrangements) {
      const Tensor input = small_integers({shape[0], shape[1]}, {.arrangement = arrangement});
      const Tensor bias = small_integers({shape[2]}, {.arrangement = arrangement});
      const Tensor residual = small_integers({shape[0], shape[2]}, {.arrangement = arrangement});
      for (const bool is_constant : {false, true}) {
        const Tensor weight = small_integers(
            {shape[2], shape[1]}, {.arrangement = arrangement, .is_constant = is_constant});
        Array expected =
            combined(1, combined(1, product_of(input, transposed(weight)), 1, bias), 1, residual);
        for (double& value : expected.values) {
          value = std::max(value, 0.0);
        }
        for (const uint32_t threads : {1, 2}) {
          INFO(shape, ", arrangement ", arrangement, ", constant ", is_constant, ", ", threads);
          const kr::Scope scope({.threads = threads});
          CHECK(distance(linear.call(input, weight, bias, residual, "relu"), expected) == 0);
        }
      }
    }
  }
}

TEST_CASE("fused::linear computes each activation") {
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
  const auto gate = [](double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; };
  const std::map<std::string, std::function<double(double)>> activations = {
      {"none", [](double x) { return x; }},
      {"relu6", [](double x) { return std::clamp(x, 0.0, 6.0); }},
      {"hardswish", [&](double x) { return x * gate(x); }},
      {"hardsigmoid", gate},
      {"sigmoid", sigmoid},
      {"tanh", [](double x) { return std::tanh(x); }},
      {"silu", [&](double x) { return x * sigmoid(x); }},
      {"gelu", [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }},
      {"gelu_tanh",
       [](double x) {
         return x * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
       }},
      {"elu", [](double x) { return x > 0 ? x : std::expm1(x); }}};
  const Tensor input = small_integers({7, 2});
  const Tensor weight = small_integers({69, 2}, {.is_constant = true});
  for (const auto& [name, function] : activations) {
    INFO(name);
    Array expected = product_of(input, transposed(weight));
    std::ranges::transform(expected.values, expected.values.begin(), function);
    const Tensor out = kr::Operator("fused::linear").call(input, weight, Tensor(), Tensor(), name);
    CHECK(distance(out, expected) <= 2e-6);
  }
}

TEST_CASE("a weight of several packing blocks is right, stored by rows or by columns") {
  const Tensor input = small_integers({1, 1030});
  for (const Arrangement arrangement : {Arrangement::row_major, Arrangement::column_major}) {
    const Tensor weight = small_integers({1030, 1100}, {DType::float32, arrangement, true});
    CHECK(distance(aten("mm", input, weight), product_of(input, weight)) == 0);
  }
}
