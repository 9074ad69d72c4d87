#pragma once

#include "device/fault.hpp"
#include "dialect.cuh"

namespace keyrail::gpu {

/// See Note [Faults].
GPU_FUNCTION void report(const FaultSink& sink, FaultKind kind, int64_t index = 0, int64_t dim = 0,
                         int64_t size = 0) {
  if (compare_and_swap(sink.claim, 0, 1) == 0) {
    *sink.record = {FaultKind::none, sink.op, index, dim, size};
    fence_for_host();
    sink.record->kind = kind;
  }
}

}  // namespace keyrail::gpu
