// The matrix product that matmul, convolution and attention are made of.
#pragma once

#include <keyrail/fused.hpp>

#include <cstdint>
#include <memory>

namespace keyrail {
class Call;
class Tensor;
}  // namespace keyrail

namespace keyrail::cpu {

using fused::Activation;

class PackedCopy;

/// Borrowed matrices of one shape, with strides in elements.
template <class T>
struct Matrices {
  T* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  int64_t batch_stride = 0;

  /// The same matrices, starting from that element.
  Matrices from(int64_t batch, int64_t row, int64_t column) const {
    if (data == nullptr) {
      return *this;
    }
    return {&at(row, column) + batch * batch_stride, row_stride, column_stride, batch_stride};
  }
  T& at(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  Matrices transposed() const { return {data, column_stride, row_stride, batch_stride}; }
  operator Matrices<const T>() const { return {data, row_stride, column_stride, batch_stride}; }
};

/// out = alpha * left * right + addend, for each batch. Only `depth` may be 0.
template <class T>
struct MatrixProduct {
  int64_t batches = 1;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  Matrices<const T> left;
  Matrices<const T> right;
  /// Its column stride is 1.
  Matrices<T> out;
  /// Its column stride is 1. It may have no data, or be `out`.
  Matrices<const T> addend = {};
  T alpha = 1;

  /// That batch alone.
  MatrixProduct batch(int64_t index) const {
    return {1,
            rows,
            columns,
            depth,
            left.from(index, 0, 0),
            right.from(index, 0, 0),
            out.from(index, 0, 0),
            addend.from(index, 0, 0),
            alpha};
  }
};

/// What a float32 product ends with: a row is added to each of its own, and then they are
/// activated.
struct Ending {
  const float* bias = nullptr;
  Activation activation = Activation::none;

  /// For the columns from that one on.
  Ending from(int64_t column) const { return {bias != nullptr ? bias + column : bias, activation}; }
};

/// These allocate nothing.
void multiply(const Call& call, const MatrixProduct<float>& product, const Ending& ending = {});
void multiply(const Call& call, const MatrixProduct<double>& product);
void multiply(const Call& call, const MatrixProduct<int64_t>& product);

/// A packed copy (Note [Panels]) of the last two dimensions of a float32 or 16-bit `weight`, or of
/// their transpose. It may not be empty.
std::shared_ptr<const PackedCopy> pack_panels(const Call& call, const Tensor& weight,
                                              bool is_transposed);
/// The one that a constant keeps. Null if it is not a constant, or would gain nothing.
std::shared_ptr<const PackedCopy> panels_of(const Call& call, const Tensor& weight,
                                            bool is_transposed);
/// `panels` takes the place of `product.right` in every batch.
void multiply_by_packed(const Call& call, const MatrixProduct<float>& product, const float* panels,
                        const Ending& ending = {});

inline int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace keyrail::cpu
