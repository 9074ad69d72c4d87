// Each is defined in the file of its name.
#pragma once

#include <keyrail/kernels.hpp>

namespace keyrail::gpu {

void add_attention_kernels(const Kernels& kernels);
void add_binary_kernels(const Kernels& kernels);
void add_convolution_kernels(const Kernels& kernels);
void add_copying_kernels(const Kernels& kernels);
void add_indexing_kernels(const Kernels& kernels);
void add_matmul_kernels(const Kernels& kernels);
void add_normalization_kernels(const Kernels& kernels);
void add_ordering_kernels(const Kernels& kernels);
void add_pooling_kernels(const Kernels& kernels);
void add_reduction_kernels(const Kernels& kernels);
void add_unary_kernels(const Kernels& kernels);

}  // namespace keyrail::gpu
