#include "rules/overlap.hpp"

#include <numeric>

#include "rules/geometry.hpp"

namespace keyrail::aten {
namespace {

uint64_t address_of(const kr_storage& storage) {
  return reinterpret_cast<uintptr_t>(storage.handle);
}

// Two storages may wrap one buffer, as two imports of a foreign array do.
bool may_share_memory(const Tensor& left, const Tensor& right) {
  const kr_storage* a = left.raw()->storage;
  const kr_storage* b = right.raw()->storage;
  if (a == nullptr || b == nullptr) {
    return false;
  }
  return a == b || (address_of(*a) < address_of(*b) + b->nbytes &&
                    address_of(*b) < address_of(*a) + a->nbytes && left.device().is_host() &&
                    right.device().is_host());
}

// Within one storage offsets are enough, and a device's handle need not be an address.
ByteRange address_range(const Tensor& tensor, const Tensor& other) {
  const ByteRange range = byte_range(tensor);
  const kr_storage* storage = tensor.raw()->storage;
  const uint64_t start = storage == other.raw()->storage ? 0 : address_of(*storage);
  return {start + range.begin, start + range.end};
}

// Whether some steps along one dimension go exactly as far as some along the other.
bool dims_meet(const Tensor& tensor, int64_t a, int64_t b) {
  const IntList sizes = tensor.sizes();
  const IntList strides = tensor.strides();
  if ((sizes[a] - 1) * strides[a] < strides[b] || (sizes[b] - 1) * strides[b] < strides[a] ||
      std::min(sizes[a], sizes[b]) < 2) {
    return false;
  }
  const int64_t unit = std::gcd(strides[a], strides[b]);
  return strides[b] / unit < sizes[a] && strides[a] / unit < sizes[b];
}

}  // namespace

ByteRange byte_range(const Tensor& tensor) {
  const uint64_t begin = tensor.byte_offset();
  if (tensor.numel() == 0) {
    return {begin, begin};
  }
  uint64_t last = 0;
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    last += (tensor.sizes()[d] - 1) * tensor.strides()[d];
  }
  return {begin, begin + (last + 1) * tensor.element_size()};
}

Overlap overlap_of(const Tensor& left, const Tensor& right) {
  if (left.is(right)) {
    return Overlap::same;
  }
  if (!may_share_memory(left, right) || left.numel() == 0 || right.numel() == 0) {
    return Overlap::none;
  }
  const ByteRange a = address_range(left, right);
  const ByteRange b = address_range(right, left);
  if (a.end <= b.begin || b.end <= a.begin) {
    return Overlap::none;
  }
  const bool same_range = a.begin == b.begin && a.end == b.end;
  if (same_range && left.dtype() == right.dtype() && left.sizes() == right.sizes() &&
      has_strides(left, right.strides())) {
    return Overlap::same;
  }
  const bool are_dense = is_dense(left) && is_dense(right);
  // Equal strides over one range differ only in dtype, which PyTorch lets pass.
  const bool reinterprets = same_range && left.strides() == right.strides();
  return are_dense && !reinterprets ? Overlap::partial : Overlap::possible;
}

void check_writable(const Tensor& target) {
  if (target.is_contiguous()) {
    return;
  }
  for (int64_t d = 0; d < target.dim(); ++d) {
    if (target.sizes()[d] > 1 && target.strides()[d] == 0) {
      fail(ErrorKind::value, "cannot write to ", target, " with strides ", target.strides(),
           ": it is an expanded view, so its elements share memory; clone it first");
    }
    for (int64_t earlier = 0; earlier < d; ++earlier) {
      if (dims_meet(target, earlier, d)) {
        fail(ErrorKind::value, "cannot write to ", target, " with strides ", target.strides(),
             ": its dimensions ", earlier, " and ", d, " overlap, so its elements share memory; ",
             "clone it first");
      }
    }
  }
  if (const ByteRange range = byte_range(target); range.end - range.begin < target.nbytes()) {
    fail(ErrorKind::value, "cannot write to ", target, " with strides ", target.strides(),
         ": it has more elements than its memory holds, so some overlap; clone it first");
  }
}

Overlap checked_overlap(const Tensor& target, const Tensor& source) {
  const Overlap overlap = overlap_of(target, source);
  if (overlap == Overlap::partial) {
    fail(ErrorKind::value, "the tensor to write, ", target, " at offset ", target.storage_offset(),
         ", partly overlaps the input ", source, " at offset ", source.storage_offset(),
         "; clone the input first");
  }
  return overlap;
}

}  // namespace keyrail::aten
