// What is to be checked, and what came of it. Nothing here loads a plugin into this process.
#pragma once

#include "options.hpp"
#include "verdict.hpp"

#include <keyrail/dtype.hpp>

#include <optional>

namespace keyrail::conform {

/// A plugin's kernels for one operator, or a group of the backend's checks.
struct Subject {
  /// As "aten::add.Tensor" or "copies".
  std::string name;
  /// Empty for the backend's checks.
  std::string plugin;
  kr_dtype_set dtypes = 0;

  bool is_kernel() const { return !plugin.empty(); }
};

struct Step {
  /// As "aten::add.Tensor/float32/7" or "copies/offsets".
  std::string name;
  size_t subject;
  DType dtype;
  /// Of a kernel's case, or among the backend's checks.
  uint32_t number;

  /// The call that was made, or the promise that was checked.
  std::string description = {};
  Verdict verdict = {};
  double seconds = 0;
};

struct Plan {
  std::string device;
  std::string host;
  std::vector<Subject> subjects;
  /// Those of one subject are together.
  std::vector<Step> steps;
};

/// Fails if the device cannot start, or if the options select nothing.
Plan make_plan(const Options& options);

}  // namespace keyrail::conform
