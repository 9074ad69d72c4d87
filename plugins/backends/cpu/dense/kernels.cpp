#include "dense/kernels.hpp"

#include "families.hpp"

namespace keyrail::cpu {

void add_dense_kernels(const Kernels& kernels) {
  add_matmul_kernels(kernels);
  add_attention_kernels(kernels);
  add_recurrent_kernels(kernels);
}

}  // namespace keyrail::cpu
