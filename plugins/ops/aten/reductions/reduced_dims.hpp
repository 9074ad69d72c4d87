#pragma once

#include "rules/geometry.hpp"

#include <optional>
#include <tuple>

namespace keyrail::aten {

using MaybeDims = std::optional<IntList>;
using MaybeDType = std::optional<DType>;
using Pair = std::tuple<Tensor, Tensor>;

/// Borrows `dim`. None becomes the empty list, which stands for all dimensions.
inline IntList as_list(const std::optional<int64_t>& dim) {
  return dim ? IntList(&*dim, 1) : IntList();
}

/// The dimensions of a tensor that a reduction runs over.
class ReducedDims {
 public:
  /// None and an empty list both stand for all. Borrows the tensor.
  ReducedDims(const Tensor& x, MaybeDims dims)
      : x_(x), mask_(dims && !dims->empty() ? dim_mask(*dims, x.dim()) : ~uint64_t{0}) {}

  Dims result_sizes(bool keepdim) const {
    Dims sizes;
    for (int64_t d = 0; d < x_.dim(); ++d) {
      if (!has_dim(mask_, d) || keepdim) {
        sizes.push_back(has_dim(mask_, d) ? 1 : x_.sizes()[d]);
      }
    }
    return sizes;
  }

  /// How many elements go into each of the result's.
  int64_t count() const {
    int64_t total = 1;
    for (int64_t d = 0; d < x_.dim(); ++d) {
      total *= has_dim(mask_, d) ? x_.sizes()[d] : 1;
    }
    return total;
  }

  /// For a reduction that has no answer for no elements.
  void check_not_empty() const {
    if (count() == 0) {
      fail(ErrorKind::index, "cannot reduce ", x_, " over a dimension of size 0");
    }
  }

 private:
  const Tensor& x_;
  uint64_t mask_;
};

}  // namespace keyrail::aten
