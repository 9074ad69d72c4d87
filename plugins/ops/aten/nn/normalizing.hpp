// What the normalization operators share.
#pragma once

#include <keyrail/call.hpp>

#include <string_view>

namespace keyrail::aten {

/// An optional argument that scales, shifts or describes the input.
struct Parameter {
  std::string_view name;
  const Tensor& tensor;
};

/// Checks a floating input and parameters of these sizes, and returns the dtype that the parameters
/// share. It is the input's, or float32 beside a 16-bit input, as under autocast.
DType check_parameters(const Tensor& input, List<Parameter> parameters, IntList sizes);

/// The adapter for a 16-bit input with float32 parameters. Only the first result is narrowed again.
Results in_float32(Call& call);

/// All in float32 for a 16-bit input. The statistics keep their reduced dimensions.
struct Standardized {
  Tensor values;
  Tensor mean;
  Tensor variance;
  /// 1 / sqrt(variance + eps)
  Tensor rstd;
};
Standardized standardize(const Tensor& input, IntList dims, double eps);

/// x * weight + bias. Either may be None.
Tensor scale_and_shift(const Tensor& x, const Tensor& weight, const Tensor& bias);

/// A vector, or None, made to broadcast along dimension 1 of `input`, and widened.
Tensor along_channels(const Tensor& vector, const Tensor& input);

}  // namespace keyrail::aten
