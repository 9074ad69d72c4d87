#include <keyrail/loop.hpp>

namespace keyrail {

Dims broadcast_strides(IntList sizes, IntList strides, IntList target) {
  bool fits = sizes.size() <= target.size();
  Dims stretched = Dims::filled(target.length() - sizes.length(), 0);
  for (size_t d = 0; fits && d < sizes.size(); ++d) {
    fits = sizes[d] == 1 || sizes[d] == target[stretched.size()];
    stretched.push_back(sizes[d] == 1 ? 0 : strides[d]);
  }
  if (!fits) {
    fail(ErrorKind::value, "the sizes ", sizes, " do not broadcast to ", target);
  }
  return stretched;
}

Loop::Loop(IntList sizes, List<IntList> strides, Order order) : numel_(product(sizes)) {
  if (strides.size() > max_operands || sizes.size() > KR_MAX_DIMS) {
    fail(ErrorKind::value, "a loop has at most ", max_operands, " operands and ", KR_MAX_DIMS,
         " dimensions");
  }
  for (const IntList operand : strides) {
    detail::matching_strides(sizes, operand);
  }
  if (numel_ == 0) {
    dims_[rank_++] = {0, {}};
    return;
  }

  for (size_t d = sizes.size(); d-- > 0;) {
    if (sizes[d] != 1) {
      Dimension& dim = dims_[rank_++] = {sizes[d], {}};
      for (size_t i = 0; i < strides.size(); ++i) {
        dim.strides[i] = strides[i][d];
      }
    }
  }
  if (order == Order::memory) {
    sort();
  }
  merge();
}

// An insertion sort, since dimensions are few and mostly in order. Compared unsigned, a stride of 0
// less 1 is the largest, so dimensions that only repeat go outermost.
void Loop::sort() {
  const auto key = [&](size_t d) { return static_cast<uint64_t>(dims_[d].strides[0]) - 1; };
  for (size_t next = 1; next < rank_; ++next) {
    for (size_t d = next; d > 0 && key(d) < key(d - 1); --d) {
      swap(d, d - 1);
    }
  }
}

void Loop::merge() {
  const auto continues = [](const Dimension& inner, const Dimension& outer) {
    for (size_t i = 0; i < max_operands; ++i) {
      if (inner.size * inner.strides[i] != outer.strides[i]) {
        return false;
      }
    }
    return true;
  };

  size_t merged = 0;
  for (size_t d = 0; d < rank_; ++d) {
    if (merged > 0 && continues(dims_[merged - 1], dims_[d])) {
      dims_[merged - 1].size *= dims_[d].size;
    } else {
      dims_[merged++] = dims_[d];
    }
  }
  rank_ = merged;
}

Loop::Cursor::Cursor(const Loop& loop, size_t first, int64_t position)
    : loop_(loop), first_(first) {
  for (size_t d = first; d < loop.rank_; ++d) {
    const Dimension& dim = loop.dims_[d];
    counters_[d] = position % dim.size;
    position /= dim.size;
    move(dim, counters_[d]);
  }
}

ReductionLoops reduction_loops(const Tensor& result, const Tensor& input, IntList dims,
                               Loop::Order reduced_order) {
  uint64_t is_reduced = dims.empty() ? ~uint64_t{0} : 0;
  for (const int64_t dim : dims) {
    is_reduced |= uint64_t{1} << wrap_dim(dim, input.dim());
  }

  Dims kept_sizes;
  Dims kept_strides;
  Dims result_strides;
  Dims reduced_sizes;
  Dims reduced_strides;
  for (int64_t d = 0; d < input.dim(); ++d) {
    if ((is_reduced >> d & 1U) != 0) {
      reduced_sizes.push_back(input.size(d));
      reduced_strides.push_back(input.stride(d));
    } else {
      result_strides.push_back(
          result.stride(result.dim() == input.dim() ? d : kept_sizes.length()));
      kept_sizes.push_back(input.size(d));
      kept_strides.push_back(input.stride(d));
    }
  }
  return {Loop(kept_sizes, {kept_strides, result_strides}),
          Loop(reduced_sizes, {reduced_strides}, reduced_order)};
}

}  // namespace keyrail
