#pragma once

#include <keyrail/kernels.hpp>

namespace keyrail::opencl {

/// Registers kernels that decline a call with a dtype that its device cannot compute in.
class Operators {
 public:
  explicit Operators(Kernels kernels) : kernels_(kernels) {}

  template <class Function>
  void add(const char* schema, Function function, kr_dtype_set dtypes = KR_REAL_DTYPES) const {
    kernels_.add(schema, function, options_for(dtypes));
  }

 private:
  static KernelOptions options_for(kr_dtype_set dtypes);

  Kernels kernels_;
};

void add_pointwise(const Operators& operators);
void add_reductions(const Operators& operators);
void add_indexing(const Operators& operators);
void add_products(const Operators& operators);
void add_pooling(const Operators& operators);

}  // namespace keyrail::opencl
