// Operators for which the order of the elements along a dimension matters. Each works in the widest
// dtype of its input's kind, apart from float32, so that it needs few versions.
#include <algorithm>
#include <vector>

#include "engines/elements.hpp"
#include "engines/lines.hpp"
#include "engines/lookup.hpp"
#include "engines/tile.hpp"
#include "families.hpp"
#include "simd/routines.hpp"

namespace keyrail::cpu {
namespace {

template <class Visitor>
void visit_kind(DType dtype, const Visitor& visit) {
  if (!is_floating(dtype)) {
    visit(int64_t{});
  } else if (dtype == DType::float64) {
    visit(double{});
  } else {
    visit(float{});
  }
}

constexpr int64_t shortest_vector_line = 16;

// The first NaN, or else the first of the greatest or the least.
template <bool greatest, class T>
int64_t position_of_extreme(const T* line, int64_t length) {
  if constexpr (std::same_as<T, float>) {
    if (length >= shortest_vector_line) {
      float extreme = 0;
      (greatest ? routines().max : routines().min).line(&extreme, line, length);
      const auto* const found = is_nan(extreme) ? std::find_if(line, line + length, is_nan<float>)
                                                : std::find(line, line + length, extreme);
      return found - line;
    }
  }
  int64_t best = 0;
  T extreme = line[0];
  for (int64_t i = 0; i < length; ++i) {
    if (is_nan(line[i])) {
      return i;
    }
    // Arithmetic, since a branch here would often be mispredicted.
    best += (i - best) * static_cast<int64_t>(greatest ? line[i] > extreme : line[i] < extreme);
    extreme = greatest ? std::max(extreme, line[i]) : std::min(extreme, line[i]);
  }
  return best;
}

template <bool greatest>
void arg_extreme(Call& call, const Tensor& out, const Tensor& x, std::optional<int64_t> dim,
                 bool /*keepdim*/) {
  const int64_t length = dim ? x.size(*dim) : x.numel();
  visit_kind(x.dtype(), [&]<class T>(T /*zero*/) {
    const Tensor source = as_contiguous(call, dim ? moved_last(x, *dim) : x, dtype_of<T>);
    write_contiguous(call, out, DType::int64, [&](const Tensor& target) {
      int64_t* const positions = target.data<int64_t>();
      const T* const lines = source.data<T>();
      for_each_line(call, out.numel(), 4 * length, [&](int64_t line) {
        positions[line] = position_of_extreme<greatest>(lines + line * length, length);
      });
    });
  });
}

bool needs_no_copy(const Tensor& out, const Tensor& x, std::optional<int64_t> dim,
                   bool /*keepdim*/) {
  return out.is_contiguous() && has_plain_lines(x, dim.value_or(-1));
}

// Floats accumulate in float64, as PyTorch's do on the CPU.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

template <class T>
void accumulate_rows(T* to, const T* from, Extent extent) {
  if constexpr (std::same_as<T, float>) {
    routines().running_sums(to, from, extent);
  } else {
    for (int64_t start = 0; start < extent.count(); start += extent.columns) {
      Total<T> total = 0;
      for (int64_t i = start; i < start + extent.columns; ++i) {
        total += wrapping(from[i]);
        to[i] = static_cast<T>(total);
      }
    }
  }
}

constexpr int64_t columns_at_once = 512;

template <class T>
void accumulate_columns(T* to, const T* from, Extent extent, int64_t row_step) {
  Total<T> totals[columns_at_once];
  std::fill_n(totals, extent.columns, 0);
  for (int64_t start = 0; start < extent.rows * row_step; start += row_step) {
    for (int64_t i = 0; i < extent.columns; ++i) {
      totals[i] += wrapping(from[start + i]);
      to[start + i] = static_cast<T>(totals[i]);
    }
  }
}

// Runs down the columns of each of `planes` matrices.
template <class T>
void accumulate(const Call& call, T* to, const T* from, int64_t planes, Extent plane) {
  if (plane.columns == 1) {
    return parallel_for(call, planes, grain_for(4 * plane.rows), [&](int64_t begin, int64_t end) {
      const int64_t start = begin * plane.rows;
      accumulate_rows(to + start, from + start, {end - begin, plane.rows});
    });
  }
  const int64_t strips = (plane.columns + columns_at_once - 1) / columns_at_once;
  const int64_t cost = 4 * plane.rows * std::min(plane.columns, columns_at_once);
  for_each_line(call, planes * strips, cost, [&](int64_t strip) {
    const int64_t column = strip % strips * columns_at_once;
    const int64_t start = strip / strips * plane.count() + column;
    const Extent extent{plane.rows, std::min(columns_at_once, plane.columns - column)};
    accumulate_columns(to + start, from + start, extent, plane.columns);
  });
}

void cumsum(Call& call, const Tensor& out, const Tensor& x, int64_t dim,
            std::optional<DType> /*dtype*/) {
  if (x.numel() == 0) {
    return;
  }
  Extent plane{x.size(dim), 1};
  for (int64_t d = wrap_dim(dim, x.dim()) + 1; d < x.dim(); ++d) {
    plane.columns *= x.size(d);
  }
  visit_kind(x.dtype(), [&]<class T>(T /*zero*/) {
    write_contiguous(call, out, dtype_of<T>, [&](const Tensor& target) {
      const bool is_plain = x.is_contiguous() && x.dtype() == target.dtype();
      if (!is_plain) {
        copy_into(call, target, x);
      }
      const Tensor& source = is_plain ? x : target;
      accumulate(call, target.data<T>(), source.data<T>(), x.numel() / plane.count(), plane);
    });
  });
}

bool has_contiguous_result(Call& call) { return unbox<Tensor>(call.slots()[0]).is_contiguous(); }

// Integers that are in the order of the elements, with both zeros equal and every NaN last.
int64_t sort_key(int64_t x) { return x; }

int64_t sort_key(double x) {
  if (is_nan(x)) {
    return std::numeric_limits<int64_t>::max();
  }
  const auto magnitude = std::bit_cast<int64_t>(std::abs(x));
  return x < 0 ? -magnitude : magnitude;
}

// The first positions of a line in sorted order. Ties go by position, so it is stable
// whether or not that was asked for.
template <class T>
void order_line(std::span<int64_t> to, std::span<const T> from, bool descending) {
  std::vector<std::pair<int64_t, int64_t>> keyed(from.size());
  for (size_t i = 0; i < from.size(); ++i) {
    keyed[i] = {descending ? ~sort_key(from[i]) : sort_key(from[i]), i};
  }
  const auto end = keyed.begin() + std::ssize(to);
  if (to.size() * 16 < from.size()) {
    std::partial_sort(keyed.begin(), end, keyed.end());
  } else {
    std::sort(keyed.begin(), keyed.end());
  }
  std::transform(keyed.begin(), end, to.begin(), [](const auto& each) { return each.second; });
}

template <class T>
void order_lines(const Call& call, const Tensor& positions, const Tensor& x, int64_t dim,
                 bool descending) {
  const int64_t length = x.size(dim);
  const int64_t count = positions.size(dim);
  const Tensor source = as_contiguous(call, moved_last(x, dim), dtype_of<T>);
  write_contiguous(call, moved_last(positions, dim), DType::int64, [&](const Tensor& target) {
    for_each_line(call, x.numel() / length, 256 * length, [&](int64_t line) {
      order_line<T>(std::span(target.data<int64_t>() + line * count, count),
                    std::span(source.data<T>() + line * length, length), descending);
    });
  });
}

// The results' size along `dim` says how many are wanted.
void first_in_order(const Call& call, const Tensor& values, const Tensor& positions,
                    const Tensor& x, int64_t dim, bool descending) {
  if (x.dim() == 0) {
    fill(call, positions, 0);
    copy_into(call, values, x);
  } else if (values.numel() > 0) {
    (is_floating(x.dtype()) ? order_lines<double> : order_lines<int64_t>)(call, positions, x, dim,
                                                                          descending);
    take(call, values, x, lookup_along(x, dim, positions));
  }
}

void sort(Call& call, const Tensor& values, const Tensor& positions, const Tensor& x,
          std::optional<bool> /*stable*/, int64_t dim, bool descending) {
  first_in_order(call, values, positions, x, dim, descending);
}

void topk(Call& call, const Tensor& values, const Tensor& positions, const Tensor& x, int64_t /*k*/,
          int64_t dim, bool largest, bool /*sorted*/) {
  first_in_order(call, values, positions, x, dim, largest);
}

}  // namespace

void add_ordering_kernels(const Kernels& kernels) {
  constexpr kr_dtype_set wide = dtype_set({DType::int64, DType::float32, DType::float64});
  add_partly_real_time<needs_no_copy>(
      kernels, "aten::argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor",
      arg_extreme<true>, wide, KR_REAL_DTYPES);
  add_partly_real_time<needs_no_copy>(
      kernels, "aten::argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor",
      arg_extreme<false>, wide, KR_REAL_DTYPES);
  add_partly_real_time<has_contiguous_result>(
      kernels, "aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor", cumsum,
      wide, KR_REAL_DTYPES);
  kernels.add(
      "aten::sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) -> "
      "(Tensor values, Tensor indices)",
      sort);
  kernels.add(
      "aten::topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True) -> "
      "(Tensor values, Tensor indices)",
      topk);
}

}  // namespace keyrail::cpu
