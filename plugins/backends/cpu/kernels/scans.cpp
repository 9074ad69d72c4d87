// Running products, extremes and logarithms of sums, each computed in float64 or int64.
#include "engines/elements.hpp"
#include "engines/lines.hpp"
#include "engines/lookup.hpp"
#include "families.hpp"

namespace keyrail::cpu {
namespace {

template <class T, class Join>
void scan(const Call& call, const Tensor& out, const Tensor& x, int64_t dim, Join join) {
  map_lines<T, T>(call, out, x, dim, 16, [&](T* to, const T* from, int64_t length) {
    to[0] = from[0];
    for (int64_t i = 1; i < length; ++i) {
      to[i] = static_cast<T>(join(to[i - 1], from[i]));
    }
  });
}

void cumprod(Call& call, const Tensor& out, const Tensor& x, int64_t dim,
             std::optional<DType> /*dtype*/) {
  if (is_floating(x.dtype())) {
    scan<double>(call, out, x, dim, times);
  } else {
    scan<int64_t>(call, out, x, dim, times);
  }
}

void logcumsumexp(Call& call, const Tensor& out, const Tensor& x, int64_t dim) {
  scan<double>(call, out, x, dim, [](double a, double b) {
    // Two infinities have no difference.
    return greater_of(a, b) + std::log1p(std::exp(a == b ? 0 : -std::abs(a - b)));
  });
}

// Of equal extremes the latest counts, and NaN beats every number.
template <bool greatest, class T>
void find_running_extremes(const Call& call, const Tensor& positions, const Tensor& x,
                           int64_t dim) {
  map_lines<int64_t, T>(call, positions, x, dim, 8, [](int64_t* to, const T* from, int64_t length) {
    int64_t best = 0;
    for (int64_t i = 0; i < length; ++i) {
      if (is_nan(from[i]) || (greatest ? from[i] >= from[best] : from[i] <= from[best])) {
        best = i;
      }
      to[i] = best;
    }
  });
}

template <bool greatest>
void running_extreme(Call& call, const Tensor& values, const Tensor& positions, const Tensor& x,
                     int64_t dim) {
  if (x.dim() == 0) {
    fill(call, positions, 0);
    return copy_into(call, values, x);
  }
  if (is_floating(x.dtype())) {
    find_running_extremes<greatest, double>(call, positions, x, dim);
  } else {
    find_running_extremes<greatest, int64_t>(call, positions, x, dim);
  }
  take(call, values, x, lookup_along(x, dim, positions));
}

}  // namespace

void add_scan_kernels(const Kernels& kernels) {
  kernels.add("aten::cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor", cumprod);
  kernels.add("aten::logcumsumexp(Tensor self, int dim) -> Tensor", logcumsumexp);
  kernels.add("aten::cummax(Tensor self, int dim) -> (Tensor values, Tensor indices)",
              running_extreme<true>);
  kernels.add("aten::cummin(Tensor self, int dim) -> (Tensor values, Tensor indices)",
              running_extreme<false>);
}

}  // namespace keyrail::cpu
