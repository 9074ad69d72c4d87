// What the loop engines must hold: the layout of the operands does not show in the values.
#include <algorithm>

#include "samples.hpp"

namespace {

using Operands = std::vector<Tensor>;

struct Case {
  const char* name;
  Tensor (*run)(const char* name, const Operands& operands, int64_t dim);
};

Tensor of_one(const char* name, const Operands& x, int64_t /*dim*/) { return aten(name, x[0]); }
Tensor of_two(const char* name, const Operands& x, int64_t /*dim*/) {
  return aten(name, x[0], x[1]);
}
Tensor along(const char* name, const Operands& x, int64_t dim) { return aten(name, x[0], dim); }
Tensor over(const char* name, const Operands& x, int64_t dim) {
  return aten(name, x[0], Ints{dim});
}
Tensor choose(const char* name, const Operands& x, int64_t /*dim*/) {
  return aten(name, aten("gt.Scalar", x[2], 0), x[0], x[1]);
}
Tensor add_twice(const char* name, const Operands& x, int64_t /*dim*/) {
  return aten(name, x[0], x[1], 2);
}
Tensor norm(const char* name, const Operands& x, int64_t dim) {
  return aten(name, x[0], 2, Ints{dim});
}
template <DType dtype>
Tensor convert(const char* name, const Operands& x, int64_t /*dim*/) {
  return aten(name, Tensor::empty(x[0].sizes(), dtype), x[0]);
}

const std::vector<Case> pointwise_cases = {
    {"neg", of_one},
    {"exp", of_one},
    {"log", of_one},
    {"sin", of_one},
    {"tanh", of_one},
    {"rsqrt", of_one},
    {"gelu", of_one},
    {"sigmoid", of_one},
    {"floor", of_one},
    {"mul.Tensor", of_two},
    {"div.Tensor", of_two},
    {"maximum", of_two},
    {"pow.Tensor_Tensor", of_two},
    {"le.Tensor", of_two},
    {"add.Tensor", add_twice},
    {"where.self", choose},
    {"copy_", convert<DType::float16>},
    {"copy_", convert<DType::bfloat16>},
    {"copy_", convert<DType::float32>},
    {"copy_", convert<DType::int16>},
};

// Of small whole numbers these are exact in float32, whatever the order of the additions.
const std::vector<Case> folding_cases = {
    {"sum.dim_IntList", over},
    {"mean.dim", over},
    {"amax", over},
    {"amin", over},
    {"argmax", along},
    {"cumsum", along},
    {"linalg_vector_norm", norm},
};

DType some_float(Samples& samples) {
  const std::array others = {DType::float64, DType::float16, DType::bfloat16};
  return samples.below(2) == 0 ? DType::float32 : others[samples.below(3)];
}

Tensor contiguous_twin(const Tensor& x) { return tensor_of(elements(x), sizes_of(x), x.dtype()); }

void check_against_contiguous(const Case& tested, const Operands& operands, int64_t dim = 0) {
  Operands twins;
  std::string layouts;
  for (const Tensor& x : operands) {
    twins.push_back(contiguous_twin(x));
    layouts += kr::text(" ", x, " by ", x.strides());
  }
  INFO(kr::text(tested.name, " along ", dim, " of", layouts));
  check_elements(tested.run(tested.name, operands, dim),
                 elements(tested.run(tested.name, twins, dim)));
}

Tensor expanded(const Tensor& x, const Ints& sizes) { return aten("expand", x, sizes); }

}  // namespace

TEST_CASE("pointwise results are those of the contiguous case, to the last bit") {
  Samples samples(1);
  for (int round = 0; round < 12; ++round) {
    for (const Case& tested : pointwise_cases) {
      const Ints sizes = samples.sizes(round == 0 ? 20000 : 1500);
      const DType dtype = some_float(samples);
      Operands operands;
      while (operands.size() < 3) {
        const Ints own = samples.below(2) == 0 ? sizes : samples.broadcastable_to(sizes);
        operands.push_back(expanded(samples.real(own, dtype, -4, 4), sizes));
      }
      check_against_contiguous(tested, operands);
    }
  }
}

TEST_CASE("folds and running sums are those of the contiguous case") {
  Samples samples(2);
  for (int round = 0; round < 30; ++round) {
    for (const Case& tested : folding_cases) {
      const Ints sizes = samples.sizes(round % 10 == 0 ? 20000 : 1500);
      const Ints own = samples.below(2) == 0 ? sizes : samples.broadcastable_to(sizes);
      const Tensor x = expanded(samples.whole(own, some_float(samples), -9, 9), sizes);
      check_against_contiguous(tested, {x}, samples.below(x.dim()));
    }
  }
}

TEST_CASE("large transposed operands are right in whole panels and at their edges") {
  Samples samples(3);
  for (const DType dtype : {DType::float32, DType::float64}) {
    for (const Ints& sizes : {Ints{1, 70, 270}, Ints{2, 131, 67}}) {
      const Tensor plain = contiguous_twin(samples.real(sizes, dtype, -4, 4));
      const Tensor flipped =
          contiguous_twin(samples.real({sizes[0], sizes[2], sizes[1]}, dtype, -4, 4));
      const Tensor turned = aten("transpose.int", flipped, 1, 2);
      const Tensor column = expanded(samples.real({sizes[1], 1}, dtype, -4, 4), sizes);
      check_against_contiguous({"div.Tensor", of_two}, {plain, turned});
      check_against_contiguous({"where.self", choose}, {column, turned, plain});
      check_against_contiguous({"where.self", choose}, {plain, turned, turned});
      check_against_contiguous({"copy_", convert<DType::float32>}, {turned});
      check_against_contiguous({"copy_", convert<DType::float16>}, {turned});
    }
  }
}

TEST_CASE("an out= tensor of any layout gets the values of a new result") {
  Samples samples(4);
  for (int round = 0; round < 60; ++round) {
    const Ints sizes = samples.sizes(1500);
    const DType dtype = some_float(samples);
    const Tensor a = samples.real(sizes, dtype, -4, 4);
    const Tensor b = samples.real(samples.broadcastable_to(sizes), dtype, -4, 4);
    const Tensor out = samples.real(sizes, dtype, 100, 200);
    INFO(kr::text(out, " by ", out.strides()));
    aten("mul.out", a, b, out);
    check_elements(out, elements(aten("mul.Tensor", a, b)));
  }
}
