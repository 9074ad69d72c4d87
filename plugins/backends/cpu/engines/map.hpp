// The engine for pointwise work: any strides, any broadcast, any number of threads.
#pragma once

#include <keyrail/call.hpp>

#include "engines/row.hpp"

namespace keyrail::cpu {

/// Borrowed elements in strided memory: a tensor's, a part of one's, or a single number.
struct Strided {
  Strided() = default;
  Strided(const Tensor& tensor)
      : Strided(tensor.bytes(), tensor.dtype(), tensor.sizes(), tensor.strides()) {}
  Strided(void* first, DType type, IntList lengths = {}, IntList steps = {})
      : data(static_cast<std::byte*>(first)), dtype(type), sizes(lengths), strides(steps) {}

  std::byte* data = nullptr;
  DType dtype = DType::float32;
  IntList sizes;
  IntList strides;
};

/// Runs `function` over `out` and the inputs, which broadcast to it. It sees 16-bit floats as
/// float32. `cost` is the time that one element takes, as `grain_for` counts it.
void map(const Call& call, const Strided& out, List<Strided> inputs, RowFunction function,
         int64_t cost);

/// Copies `source`, which broadcasts to `target` and has its dtype.
void move_elements(const Call& call, const Strided& target, const Strided& source);

}  // namespace keyrail::cpu
