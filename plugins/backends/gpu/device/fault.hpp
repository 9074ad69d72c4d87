// Note [Faults]
// A kernel that meets bad data does not trap, since that would end every later call in the process.
// It skips the element and leaves a record, which the stream's next wait turns into an error.
#pragma once

#include <cstdint>

namespace keyrail::gpu {

enum class FaultKind : uint32_t { none, index_out_of_range, division_by_zero };

struct Fault {
  FaultKind kind;
  /// A host address.
  const char* op;
  int64_t index;
  int64_t dim;
  int64_t size;
};

struct FaultSink {
  /// On the device. The one thread that changes it from 0 writes the record.
  uint32_t* claim;
  /// In pinned memory, so that a wait reads it without a copy.
  Fault* record;
  const char* op;
};

}  // namespace keyrail::gpu
