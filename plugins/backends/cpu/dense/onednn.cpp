#include "dense/onednn.hpp"

#include <oneapi/dnnl/dnnl.hpp>

#include "threads.hpp"

namespace keyrail::cpu::onednn {
namespace {

// How BLAS describes a matrix.
struct Stored {
  char transposition;
  int64_t leading_stride;
};

std::optional<Stored> stored_as(Matrices<const float> matrix, int64_t rows, int64_t columns) {
  if (matrix.column_stride == 1 && matrix.row_stride >= columns) {
    return Stored{'N', matrix.row_stride};
  }
  if (matrix.row_stride == 1 && matrix.column_stride >= rows) {
    return Stored{'T', matrix.column_stride};
  }
  return std::nullopt;
}

}  // namespace

bool can_multiply(const MatrixProduct<float>& product) {
  return stored_as(product.left, product.rows, product.depth) &&
         stored_as(product.right, product.depth, product.columns);
}

void multiply(const Call& call, const MatrixProduct<float>& product, bool adds_to_out) {
  const Stored left = *stored_as(product.left, product.rows, product.depth);
  const Stored right = *stored_as(product.right, product.depth, product.columns);
  const ThreadLimit threads(call);
  const dnnl_status_t status = dnnl_sgemm(
      left.transposition, right.transposition, product.rows, product.columns, product.depth,
      product.alpha, product.left.data, left.leading_stride, product.right.data,
      right.leading_stride, adds_to_out ? 1 : 0, product.out.data, product.out.row_stride);
  dnnl::error::wrap_c_api(status, "oneDNN could not multiply the matrices");
}

}  // namespace keyrail::cpu::onednn
