#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::aten {

/// The sizes, strides and offset of a view in the making. It starts as the whole of its tensor.
class ViewBuilder {
 public:
  explicit ViewBuilder(const Tensor& base)
      : sizes(base.sizes()), strides(base.strides()), offset(base.storage_offset()), base_(base) {}

  void insert(int64_t dim, int64_t size, int64_t stride) {
    sizes.insert(dim, size);
    strides.insert(dim, stride);
  }
  void append(int64_t size, int64_t stride) { insert(sizes.length(), size, stride); }
  void erase(int64_t dim) {
    sizes.erase(dim);
    strides.erase(dim);
  }
  /// Starts a dimension at this index.
  void skip(int64_t dim, int64_t index) { offset += index * strides[dim]; }

  Tensor build() const { return base_.restrided(sizes, strides, offset); }

  Dims sizes;
  Dims strides;
  int64_t offset;

 private:
  const Tensor& base_;
};

}  // namespace keyrail::aten
