// Whether tensors share memory, and what that means for one that is written.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::aten {

/// Offsets in a storage.
struct ByteRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
};

/// From the first element to the end of the last.
ByteRange byte_range(const Tensor& tensor);

enum class Overlap {
  none,
  /// Each element of one is the same element of the other.
  same,
  /// They share elements at different positions.
  partial,
  /// Their ranges meet, but one has gaps, so the elements may not.
  possible,
};

Overlap overlap_of(const Tensor& left, const Tensor& right);

/// Fails for an expanded view or for overlapping windows, whose positions share elements.
void check_writable(const Tensor& target);

/// The overlap of a tensor that is written element by element with one that is read meanwhile.
/// Fails if it is partial.
Overlap checked_overlap(const Tensor& target, const Tensor& source);

}  // namespace keyrail::aten
