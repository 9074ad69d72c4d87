// The families of kernels, each registered by its own file or folder.
#pragma once

#include "real_time.hpp"

namespace keyrail::cpu {

void add_activation_kernels(const Kernels& kernels);
void add_arithmetic_kernels(const Kernels& kernels);
void add_channels_last_pooling_kernels(const Kernels& kernels);
void add_comparison_kernels(const Kernels& kernels);
void add_convolution_kernels(const Kernels& kernels);
void add_copying_kernels(const Kernels& kernels);
void add_dense_kernels(const Kernels& kernels);
void add_division_kernels(const Kernels& kernels);
void add_elementary_kernels(const Kernels& kernels);
void add_fourier_kernels(const Kernels& kernels);
void add_indexing_kernels(const Kernels& kernels);
void add_normalization_kernels(const Kernels& kernels);
void add_ordering_kernels(const Kernels& kernels);
void add_polynomial_kernels(const Kernels& kernels);
void add_pooling_kernels(const Kernels& kernels);
void add_program_kernels(const Kernels& kernels);
void add_random_kernels(const Kernels& kernels);
void add_reduction_kernels(const Kernels& kernels);
void add_scan_kernels(const Kernels& kernels);
void add_special_kernels(const Kernels& kernels);
void add_unary_kernels(const Kernels& kernels);

}  // namespace keyrail::cpu
