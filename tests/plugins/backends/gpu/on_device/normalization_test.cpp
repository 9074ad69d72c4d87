#include <keyrail/aten.hpp>

#include "agreement.hpp"

using kr::DType;

namespace {

// Lines for one thread, part of a warp, a warp, a block, and longer than a block's registers.
const std::vector<Ints> shapes = {{0, 4},   {3, 0},    {5, 1},     {70, 7},    {9, 64},
                                  {7, 384}, {3, 5000}, {2, 40000}, {2, 50257}, {3, 6, 40}};

}  // namespace

TEST_CASE("softmax agrees with the cpu") {
  for (const DType dtype : floats) {
    for (const char* op : {"_softmax", "_log_softmax"}) {
      for (const Ints& sizes : shapes) {
        for (const Layout layout : {Layout::contiguous, Layout::shifted, Layout::transposed}) {
          for (const int64_t dim : {0, 1}) {
            agree(Within::summation, op, {uniform(sizes, dtype, -20, 20, layout), dim, false});
          }
        }
      }
      agree(Within::summation, op, {special_sample({300, 2}, dtype), 1, false});
    }
  }
}

TEST_CASE("layer and RMS norms agree with the cpu") {
  for (const DType dtype : floats) {
    for (const Ints& sizes : shapes) {
      const Ints shape(sizes.begin() + 1, sizes.end());
      for (const Layout layout : layouts) {
        const kr::Tensor x = uniform(sizes, dtype, -1, 5, layout);
        const kr::Tensor weight = sample(shape, dtype);
        agree(Within::summation, "native_layer_norm",
              {x, shape, weight, sample(shape, dtype), 1e-5});
        agree(Within::summation, "native_layer_norm",
              {x.contiguous(), shape, none, sample(shape, dtype, layout), 0.1});
        agree(Within::summation, "rms_norm", {x, shape, weight, 1e-3});
        agree(Within::summation, "rms_norm", {x, shape});
      }
    }
  }
}
