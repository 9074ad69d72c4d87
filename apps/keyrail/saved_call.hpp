// Reads a call that the compare mode saved. docs/modes.md has the format.
#pragma once

#include <keyrail/operator.hpp>
#include <keyrail/tensor_files.hpp>

namespace keyrail::cli {

struct SavedCall {
  Operator op;
  Device device;
  /// With the strides and the alignment that they had.
  std::vector<Value> args;
  /// The argument that the result was written over, if any.
  Tensor destination;
};

/// An empty `device` means the one that the call ran on.
SavedCall saved_call_in(TensorFile file, const std::string& device);
SavedCall read_saved_call(const std::string& path, const std::string& device);

}  // namespace keyrail::cli
