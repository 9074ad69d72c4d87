#include <keyrail/plugin.hpp>

#include "backend.hpp"
#include "families.hpp"

KEYRAIL_PLUGIN(plugin) {
  using namespace keyrail::cpu;

  plugin.add_backend("cpu", make_backend());

  const auto kernels = plugin.kernels("cpu");
  add_activation_kernels(kernels);
  add_arithmetic_kernels(kernels);
  add_channels_last_pooling_kernels(kernels);
  add_comparison_kernels(kernels);
  add_convolution_kernels(kernels);
  add_copying_kernels(kernels);
  add_dense_kernels(kernels);
  add_division_kernels(kernels);
  add_elementary_kernels(kernels);
  add_fourier_kernels(kernels);
  add_indexing_kernels(kernels);
  add_normalization_kernels(kernels);
  add_ordering_kernels(kernels);
  add_polynomial_kernels(kernels);
  add_pooling_kernels(kernels);
  add_program_kernels(kernels);
  add_random_kernels(kernels);
  add_reduction_kernels(kernels);
  add_scan_kernels(kernels);
  add_special_kernels(kernels);
  add_unary_kernels(kernels);
}
