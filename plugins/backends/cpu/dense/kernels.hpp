// The kernels whose work outgrows their data: products and attention.
#pragma once

#include "real_time.hpp"

namespace keyrail::cpu {

void add_matmul_kernels(const Kernels& kernels);
void add_attention_kernels(const Kernels& kernels);
void add_recurrent_kernels(const Kernels& kernels);

}  // namespace keyrail::cpu
