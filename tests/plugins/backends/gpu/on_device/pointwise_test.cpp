#include "agreement.hpp"

using kr::DType;

TEST_CASE("a long tensor that is no whole number of vectors is done to its end") {
  for (const DType dtype : {DType::float32, DType::float16, DType::boolean}) {
    const Ints sizes = {(1 << 20) + 3};
    agree(Within::nothing, "add_.Tensor", {sample(sizes, dtype), sample(sizes, dtype)});
    agree(Within::nothing, "lt.Tensor", {sample(sizes, dtype), sample({}, dtype)});
  }
}

TEST_CASE("operands that are packed along different dimensions agree with the cpu") {
  for (const DType dtype : {DType::float32, DType::float16, DType::int64, DType::boolean}) {
    for (const Ints& sizes : std::vector<Ints>{{64, 64}, {128, 3, 128}, {2, 64, 8, 8}}) {
      for (const Layout layout : {Layout::transposed, Layout::channels_last}) {
        agree(Within::nothing, "mul_.Tensor", {sample(sizes, dtype), sample(sizes, dtype, layout)});
      }
    }
  }
}

TEST_CASE("a loop of many dimensions that do not merge agrees with the cpu") {
  const Ints sizes = {2, 3, 2, 2, 3, 2, 2, 2, 3, 4};
  agree(Within::nothing, "add.Tensor",
        {sample(sizes, DType::float32), sample(sizes, DType::float32, Layout::transposed)});
  agree(Within::nothing, "argmax", {sample(sizes, DType::float32, Layout::transposed)});
}
