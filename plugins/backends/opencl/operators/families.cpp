#include "operators/families.hpp"

#include <algorithm>

#include "runtime/hardware.hpp"

namespace keyrail::opencl {
namespace {

bool device_has_dtypes(Call& call) {
  const bool has_float64 = all_hardware()[call.device().index()].has_float64;
  const auto suits = [&](const kr_value& value) {
    if (value.kind != KR_KIND_TENSOR) {
      return true;
    }
    const DType dtype = unbox<Tensor>(value).dtype();
    return !is_complex(dtype) && (has_float64 || dtype != DType::float64);
  };
  return std::ranges::all_of(call.args(), suits) && std::ranges::all_of(call.slots(), suits);
}

}  // namespace

// Kernels are registered for all of a backend's devices at once, which may differ.
KernelOptions Operators::options_for(kr_dtype_set dtypes) {
  if (std::ranges::none_of(all_hardware(), &Hardware::has_float64)) {
    dtypes &= ~dtype_set({DType::float64});
  }
  return {.dtypes = dtypes, .prepare = prepare_with<device_has_dtypes>};
}

}  // namespace keyrail::opencl
