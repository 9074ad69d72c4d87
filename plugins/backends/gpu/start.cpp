#include "start.hpp"

#include "backend/backend.hpp"
#include "operators/families.hpp"

namespace keyrail::gpu {

void start(const Plugin& plugin, const char* device) {
  plugin.add_backend(device, make_backend());

  const Kernels kernels = plugin.kernels(device);
  add_attention_kernels(kernels);
  add_binary_kernels(kernels);
  add_convolution_kernels(kernels);
  add_copying_kernels(kernels);
  add_indexing_kernels(kernels);
  add_matmul_kernels(kernels);
  add_normalization_kernels(kernels);
  add_ordering_kernels(kernels);
  add_pooling_kernels(kernels);
  add_reduction_kernels(kernels);
  add_unary_kernels(kernels);
}

}  // namespace keyrail::gpu
