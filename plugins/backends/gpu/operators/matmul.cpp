// Matrix products: by the vendor's library where it has the case and is faster, else by the
// tiled kernel.
#include "engines/copy.hpp"
#include "engines/tiling.hpp"
#include "operators/families.hpp"
#include "platform/libraries.hpp"

namespace keyrail::gpu {
namespace {

// Up to here, a call to the library costs more than its float32 kernels save.
constexpr double small_work = 0x1p26;

// out = alpha * left * right + beta * addend. `left` and `right` have the rank of `out`: 2 or 3.
struct Terms {
  Tensor left;
  Tensor right;
  /// May be None. It broadcasts.
  Tensor addend = {};
  Scalar alpha = 1;
  Scalar beta = 1;
};

Matrices matrices_of(const Tensor& tensor) {
  if (!tensor) {
    return {};
  }
  const auto stride = [&](int64_t d) {
    return tensor.dim() >= -d && tensor.size(d) > 1 ? tensor.stride(d) : 0;
  };
  return {tensor.bytes(), stride(-3), stride(-2), stride(-1)};
}

int64_t batch_of(const Tensor& out) { return out.dim() == 3 ? out.size(0) : 1; }

// Whether the elements along `inner` are neighbours, and those lines do not overlap.
bool is_packed_along(const Tensor& tensor, int64_t inner, int64_t outer) {
  return (tensor.size(inner) == 1 || tensor.stride(inner) == 1) &&
         (tensor.size(outer) == 1 || tensor.stride(outer) >= tensor.size(inner));
}

Tensor packed(Queue& queue, const Tensor& tensor) {
  const bool suits = is_packed_along(tensor, -1, -2) || is_packed_along(tensor, -2, -1);
  return suits ? tensor : as_contiguous(queue, tensor);
}

bool is_bias(const Tensor& addend, Scalar beta, const Tensor& out) {
  return beta.to<double>() == 1 && addend.is_contiguous() && addend.numel() == out.size(-1) &&
         addend.size(-1) == out.size(-1) &&
         is_aligned(array_of(addend), static_cast<int>(vector_bytes / out.element_size()));
}

bool multiply_by_library(Queue& queue, const Tensor& out, const Terms& terms) {
  const double work = tiled_work(batch_of(out), out.size(-2), out.size(-1), terms.left.size(-1));
  if (!is_floating(out.dtype()) || work <= (out.dtype() == DType::float32 ? small_work : 0)) {
    return false;
  }
  const Tensor left = packed(queue, terms.left);
  const Tensor right = packed(queue, terms.right);
  Tensor addend = terms.addend;
  if (addend && (out.dtype() == DType::float64 || !is_bias(addend, terms.beta, out))) {
    copy_into(queue, out, addend);
    addend = out;
  }
  return libraries::multiply(
      queue, {out.dtype(), batch_of(out), out.size(-2), out.size(-1), left.size(-1), out.bytes(),
              matrices_of(left), matrices_of(right), matrices_of(addend), terms.alpha, terms.beta});
}

void multiply_by_tiles(Queue& queue, const Tensor& out, const Terms& terms) {
  const DType dtype = tiled_dtype(out.dtype());
  const auto widened = [&](const Tensor& tensor) {
    return out.dtype() == dtype ? tensor : as_contiguous(queue, tensor, dtype);
  };
  const std::array inputs = {widened(terms.left), widened(terms.right), widened(terms.addend)};
  write_contiguous(queue, out, dtype, [&](const Tensor& target) {
    const MatmulArgs args{
        tiling_of(queue, dtype, batch_of(out), out.size(-2), out.size(-1), terms.left.size(-1)),
        target.bytes(),
        matrices_of(inputs[0]),
        matrices_of(inputs[1]),
        matrices_of(inputs[2]),
        constant_of(terms.alpha, dtype),
        constant_of(terms.beta, dtype)};
    run_tiled(queue, matmul_kernels(static_cast<kr_dtype>(dtype)), args);
  });
}

// `out` is contiguous.
void multiply(Queue& queue, const Tensor& out, const Terms& terms) {
  if (out.numel() > 0 && !multiply_by_library(queue, out, terms)) {
    multiply_by_tiles(queue, out, terms);
  }
}

void mm(Queue& queue, const Tensor& out, const Tensor& left, const Tensor& right) {
  multiply(queue, out, {left, right});
}

// With a beta of 0, not even a NaN in `self` reaches the result.
void addmm(Queue& queue, const Tensor& out, const Tensor& self, const Tensor& left,
           const Tensor& right, Scalar beta, Scalar alpha) {
  multiply(queue, out, {left, right, beta.to<double>() == 0 ? Tensor() : self, alpha, beta});
}

// The leading dimensions as one, which takes a copy only if their strides do not merge.
Tensor as_rows(Queue& queue, const Tensor& x) {
  const auto leading = static_cast<size_t>(x.dim() - 1);
  const Loop rows(x.sizes().first(leading), {x.strides().first(leading)}, Loop::Order::logical);
  if (rows.rank() > 1 && x.numel() > 0) {
    return as_rows(queue, as_contiguous(queue, x));
  }
  return x.restrided({rows.numel(), x.size(-1)}, {rows.strides(0)[0], x.stride(-1)},
                     x.storage_offset());
}

void linear(Queue& queue, const Tensor& out, const Tensor& x, const Tensor& weight,
            const Tensor& bias) {
  multiply(queue, as_rows(queue, out), {as_rows(queue, x), moved(weight, 0, 1), bias});
}

}  // namespace

void add_matmul_kernels(const Kernels& kernels) {
  kernels.add("aten::mm(Tensor self, Tensor mat2) -> Tensor", mm);
  kernels.add("aten::bmm(Tensor self, Tensor mat2) -> Tensor", mm);
  kernels.add(
      "aten::addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> "
      "Tensor",
      addmm);
  kernels.add("aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor", linear);
}

}  // namespace keyrail::gpu
