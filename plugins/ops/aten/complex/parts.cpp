// Complex tensors as pairs of real ones.
#include "declarations.hpp"
#include "views/view_builder.hpp"

namespace keyrail::aten {
namespace {

Tensor pairs_of(const Tensor& x) {
  check_dtype(x.dtype(), KR_COMPLEX_DTYPES);
  ViewBuilder view(x);
  for (int64_t& stride : view.strides) {
    stride = product({stride, 2});
  }
  view.append(2, 1);
  return Tensor::over(x.storage(), real_dtype(x.dtype()), view.sizes, view.strides,
                      2 * view.offset);
}

Tensor numbers_of(const Tensor& x) {
  check_dtype(x.dtype(), dtype_set({DType::float32, DType::float64}));
  bool fits = x.dim() > 0 && x.size(-1) == 2 && x.stride(-1) == 1 && x.storage_offset() % 2 == 0;
  for (int64_t d = 0; d + 1 < x.dim(); ++d) {
    fits &= x.stride(d) % 2 == 0 || x.size(d) == 1;
  }
  if (!fits) {
    fail(ErrorKind::value,
         "expected a last dimension of size 2 and stride 1, and even numbers for ",
         "the other strides and the offset; got ", x, " with strides ", x.strides(), " at offset ",
         x.storage_offset());
  }
  ViewBuilder view(x);
  view.erase(x.dim() - 1);
  for (int64_t& stride : view.strides) {
    stride /= 2;
  }
  return Tensor::over(x.storage(), complex_dtype(x.dtype()), view.sizes, view.strides,
                      view.offset / 2);
}

}  // namespace

void declare_parts(Declarations& ops) {
  ops.any_device("view_as_real(Tensor(a) self) -> Tensor(a)", pairs_of).with_copy();
  ops.any_device("view_as_complex(Tensor(a) self) -> Tensor(a)", numbers_of).with_copy();
}

}  // namespace keyrail::aten
