#pragma once

#include <keyrail/model.h>
#include <keyrail/scope.hpp>

#include <atomic>

namespace keyrail::model {

/// The host's two ways to stop the work: its callback, and kr_model_cancel.
struct Progress {
  void report(kr_model_stage stage, uint64_t done, uint64_t total) const {
    if (cancellations != nullptr && cancellations->load(std::memory_order_relaxed) != seen)
        [[unlikely]] {
      fail(ErrorKind::runtime, "the run was cancelled");
    }
    if (function != nullptr) [[unlikely]] {
      check(function(user, stage, done, total));
    }
  }

  kr_model_progress function = nullptr;
  void* user = nullptr;
  /// During a run: how often the model has been cancelled, and how often before the run began.
  const std::atomic<uint64_t>* cancellations = nullptr;
  uint64_t seen = 0;
};

/// What a model was loaded with. See kr_model_options.
struct Settings {
  Device device;
  ScopeOptions scope;
  bool allow_unsupported;
  Progress progress;
  /// NULL leaves the weights as they are.
  const kr_operator* weight_wrapper = nullptr;
  bool optimizes = true;
};

}  // namespace keyrail::model
