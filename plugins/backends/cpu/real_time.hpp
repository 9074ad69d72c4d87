#pragma once

#include <keyrail/kernels.hpp>

namespace keyrail::cpu {

/// The options of a kernel that keeps the promise of KR_KERNEL_REAL_TIME. If only some calls can,
/// `prepare` declines the rest, and a kernel without the flag is registered after it.
inline KernelOptions real_time(kr_dtype_set dtypes = 0,
                               decltype(KernelOptions::prepare) prepare = nullptr) {
  return {.dtypes = dtypes, .prepare = prepare, .flags = KR_KERNEL_REAL_TIME};
}

/// Registers one function as both: for the calls of `real_time_dtypes` that `suits`, and the rest.
template <auto suits, class Function>
void add_partly_real_time(const Kernels& kernels, const char* schema, Function function,
                          kr_dtype_set real_time_dtypes, kr_dtype_set dtypes) {
  kernels.add(schema, function, real_time(real_time_dtypes, prepare_with<suits>));
  kernels.add(schema, function, {.dtypes = dtypes});
}

}  // namespace keyrail::cpu
