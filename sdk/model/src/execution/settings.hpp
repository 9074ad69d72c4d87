#pragma once

#include <keyrail/model.h>
#include <keyrail/scope.hpp>

namespace keyrail::model {

struct Progress {
  void report(kr_model_stage stage, uint64_t done, uint64_t total) const {
    if (function != nullptr) [[unlikely]] {
      check(function(user, stage, done, total));
    }
  }

  kr_model_progress function = nullptr;
  void* user = nullptr;
};

/// What a model was loaded with. See kr_model_options.
struct Settings {
  Device device;
  ScopeOptions scope;
  bool allow_unsupported;
  Progress progress;
  /// NULL leaves the weights as they are.
  const kr_operator* weight_wrapper = nullptr;
};

}  // namespace keyrail::model
