// mm, bmm, addmm and linear, each described as one MatrixProduct.
#include "dense/kernels.hpp"
#include "dense/product.hpp"
#include "dense/widening.hpp"

namespace keyrail::cpu {
namespace {

// result = alpha * left * right + addend
struct Terms {
  // With a two-dimensional `right`, all but its last dimension are rows.
  const Tensor& left;
  const Tensor& right;
  bool is_right_transposed = false;
  // None, a contiguous row, or the result itself. It has the result's dtype.
  Tensor addend = {};
  Scalar alpha = 1;
};

template <class T>
Matrices<T> matrices_of(const Tensor& tensor) {
  return {tensor.data<std::remove_const_t<T>>(), tensor.stride(-2), tensor.stride(-1),
          tensor.dim() == 3 ? tensor.stride(0) : 0};
}

// The one stride that steps through all the leading dimensions, if there is one.
std::optional<int64_t> row_stride_of(const Tensor& tensor) {
  int64_t stride = 0;
  int64_t rows = 1;
  for (int64_t d = tensor.dim() - 2; d >= 0; --d) {
    if (rows == 1) {
      stride = tensor.stride(d);
    } else if (tensor.size(d) != 1 && tensor.stride(d) != stride * rows) {
      return std::nullopt;
    }
    rows *= tensor.size(d);
  }
  return stride;
}

template <class T>
void evaluate_as(const Call& call, const Tensor& result, const Terms& terms) {
  const bool is_batched = terms.right.dim() == 3;
  const Tensor left = is_batched || row_stride_of(terms.left)
                          ? widened(call, terms.left)
                          : as_contiguous(call, terms.left, result.dtype());
  const int64_t batches = is_batched ? result.size(0) : 1;
  const int64_t columns = result.size(-1);
  const int64_t rows = is_batched ? result.size(1) : result.numel() / columns;
  MatrixProduct<T> product{
      .batches = batches,
      .rows = rows,
      .columns = columns,
      .depth = left.size(-1),
      .left = is_batched ? matrices_of<const T>(left)
                         : Matrices<const T>{left.data<T>(), *row_stride_of(left), left.stride(-1)},
      .right = {},
      .out = {result.data<T>(), columns, 1, rows * columns},
      .alpha = terms.alpha.to<T>()};
  if (terms.addend) {
    product.addend = {terms.addend.data<T>(), terms.addend.is(result) ? columns : 0};
  }
  // As in BLAS, nothing is read, and so no NaN is met.
  if (product.alpha == 0) {
    product.depth = 0;
  }

  const auto take_right = [&](const Tensor& right) {
    const auto stored = matrices_of<const T>(right);
    product.right = terms.is_right_transposed ? stored.transposed() : stored;
  };
  if constexpr (std::same_as<T, float>) {
    if (terms.right.is_constant() && (batches == 1 || terms.right.stride(0) == 0)) {
      if (terms.right.dtype() == DType::float32) {
        take_right(terms.right);
      }
      multiply_by_constant(call, product, terms.right, terms.is_right_transposed);
      return;
    }
  }
  const Tensor right = widened(call, terms.right);
  take_right(right);
  multiply(call, product);
}

void evaluate(const Call& call, const Tensor& result, const Terms& terms) {
  if (result.dtype() == DType::float32) {
    evaluate_as<float>(call, result, terms);
  } else if (result.dtype() == DType::float64) {
    evaluate_as<double>(call, result, terms);
  } else {
    evaluate_as<int64_t>(call, result, terms);
  }
}

void matmul(const Call& call, const Tensor& out, const Tensor& left, const Tensor& right) {
  compute_wide(call, out, [&](const Tensor& result) { evaluate(call, result, {left, right}); });
}

void linear(const Call& call, const Tensor& out, const Tensor& input, const Tensor& weight,
            const Tensor& bias) {
  compute_wide(call, out, [&](const Tensor& result) {
    evaluate(call, result, {input, weight, true, as_contiguous(call, bias, result.dtype())});
  });
}

// beta * self, as Terms::addend.
Tensor addend_of(const Call& call, const Tensor& result, const Tensor& self, Scalar beta) {
  if (is_integer(result.dtype())) {
    beta = beta.to<int64_t>();
  }
  if (beta.to<double>() == 0) {
    return {};
  }
  const bool is_row = self.numel() == result.size(1) && self.size(-1) == result.size(1);
  if (is_row && beta.to<double>() == 1) {
    return as_contiguous(call, self, result.dtype());
  }
  copy_into(call, result, self);
  if (beta.to<double>() != 1) {
    static const Operator scale("aten::mul_.Tensor");
    scale.call(result, beta);
  }
  return result;
}

void addmm(const Call& call, const Tensor& out, const Tensor& self, const Tensor& left,
           const Tensor& right, Scalar beta, Scalar alpha) {
  compute_wide(call, out, [&](const Tensor& result) {
    evaluate(call, result, {left, right, false, addend_of(call, result, self, beta), alpha});
  });
}

}  // namespace

void add_matmul_kernels(const Kernels& kernels) {
  const KernelOptions numbers{.dtypes = floating_dtypes | integer_dtypes};
  kernels.add("aten::mm(Tensor self, Tensor mat2) -> Tensor", matmul, numbers);
  kernels.add("aten::bmm(Tensor self, Tensor mat2) -> Tensor", matmul, numbers);
  kernels.add("aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor", linear,
              numbers);
  kernels.add(
      "aten::addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) "
      "-> Tensor",
      addmm, numbers);
}

}  // namespace keyrail::cpu
