#pragma once

#include <keyrail/call.hpp>

namespace keyrail::aten {

/// Draws contiguous tensors of one shape from a call's generator. Everything after the bits is
/// made of operators, so all devices draw the same numbers, up to the rounding of their kernels.
class Sampler {
 public:
  /// Borrows the call and the sizes.
  Sampler(const Call& call, IntList sizes, Device device);
  Sampler(const Call& call, const Tensor& like) : Sampler(call, like.sizes(), like.device()) {}

  /// Any int64.
  Tensor bits() const;
  /// From `first` to `last`, both included, in a dtype that must hold them.
  Tensor integers(int64_t first, int64_t last, DType dtype) const;
  /// In (0, 1), so that its logarithm is finite. The dtype is float32 or float64.
  Tensor open_unit(DType dtype) const;
  /// In [from, to). For a complex dtype, each part is.
  Tensor uniform(double from, double to, DType dtype) const;
  Tensor normal(double mean, double deviation, DType dtype) const;

 private:
  /// Integers below 2^digits, in the dtype that computes `dtype`.
  Tensor whole_numbers(int digits, DType dtype) const;
  Dims sizes_of_parts() const;

  const Call& call_;
  IntList sizes_;
  Device device_;
  int64_t count_;
};

/// How many binary digits a dtype holds exactly, the sign apart.
int digits_of(DType dtype);

}  // namespace keyrail::aten
