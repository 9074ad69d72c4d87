// For work that needs a whole line of a tensor at once, such as softmax and sorting.
#pragma once

#include "copy.hpp"
#include "threads.hpp"

namespace keyrail::cpu {

/// Calls `body(line)` for each of `lines`, on several threads if they repay it. `cost` is the time
/// that one line takes, as `grain_for` counts it.
template <class Body>
void for_each_line(const Call& call, int64_t lines, int64_t cost, const Body& body) {
  parallel_for(call, lines, grain_for(cost), [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      body(line);
    }
  });
}

/// Whether the lines along `dim` are plain arrays that follow one another, and need no copy.
inline bool has_plain_lines(const Tensor& tensor, int64_t dim) {
  return tensor.is_contiguous() && wrap_dim(dim, tensor.dim()) >= tensor.dim() - 1;
}

/// Calls `body(to, from, length)` with plain arrays, for each line along `dim` of `input` and the
/// same line of `out`, which has the same sizes. `cost` is for one element.
template <class To, class From, class Body>
void map_lines(const Call& call, const Tensor& out, const Tensor& input, int64_t dim, int64_t cost,
               const Body& body) {
  if (input.numel() == 0) {
    return;
  }
  const int64_t length = input.size(dim);
  const Tensor source = as_contiguous(call, moved_last(input, dim), dtype_of<From>);
  write_contiguous(call, moved_last(out, dim), dtype_of<To>, [&](const Tensor& target) {
    To* const to = target.data<To>();
    const From* const from = source.data<From>();
    for_each_line(call, input.numel() / length, length * cost,
                  [&](int64_t line) { body(to + line * length, from + line * length, length); });
  });
}

}  // namespace keyrail::cpu
