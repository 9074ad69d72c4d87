// Complex tensors as pairs of real ones.
#include "declarations.hpp"
#include "rules/requirements.hpp"
#include "views/view_builder.hpp"

#include <numbers>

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

Tensor real_part(const Tensor& x) {
  return is_complex(x.dtype()) ? select(view_as_real(x), -1, 0) : x;
}

Tensor imaginary_part(const Tensor& x) { return select(view_as_real(x), -1, 1); }

void check_parts(const Tensor& first, const Tensor& second) {
  check_dtype(first.dtype(), dtype_set({DType::float32, DType::float64}));
  require_same_dtype("the second part", second, "the first", first);
}

Tensor from_parts(const Tensor& re, const Tensor& im) {
  check_parts(re, im);
  return view_as_complex(stack(broadcast_tensors({re, im}), -1));
}

Tensor from_polar(const Tensor& length, const Tensor& phase) {
  check_parts(length, phase);
  return complex(length * cos(phase), length * sin(phase));
}

Tensor phase_of(const Tensor& x) {
  if (is_complex(x.dtype())) {
    return atan2(imag(x), real(x));
  }
  const Tensor number = is_floating(x.dtype()) ? x : x.to(default_dtype);
  return where(isnan(number), number, (number < 0).to(number.dtype()) * std::numbers::pi);
}

// A tensor has no bit that marks it as conjugated, so this is a copy where PyTorch's is a view.
Tensor conjugate(const Tensor& x) { return is_complex(x.dtype()) ? complex(real(x), -imag(x)) : x; }

Tensor itself(const Tensor& x) { return x; }

Tensor adjoint_of_matrix(const Tensor& x) {
  if (x.dim() != 0) {
    require_rank("self", x, 2);
  }
  return conj(t(x));
}

Tensor has_no_imaginary_part(const Tensor& x) {
  return is_complex(x.dtype()) ? imag(x) == 0 : ones_like(x, DType::boolean);
}

}  // namespace

void declare_parts(Declarations& ops) {
  ops.any_device("view_as_real(Tensor(a) self) -> Tensor(a)", pairs_of).with_copy();
  ops.any_device("view_as_complex(Tensor(a) self) -> Tensor(a)", numbers_of).with_copy();
  ops.composite("real(Tensor(a) self) -> Tensor(a)", real_part);
  ops.composite("imag(Tensor(a) self) -> Tensor(a)", imaginary_part);
  ops.composite("complex(Tensor real, Tensor imag) -> Tensor", from_parts).with_out("out");
  ops.composite("polar(Tensor abs, Tensor angle) -> Tensor", from_polar).with_out("out");
  ops.composite("angle(Tensor self) -> Tensor", phase_of).with_out("out");
  ops.composite("isreal(Tensor self) -> Tensor", has_no_imaginary_part);

  ops.composite("conj(Tensor(a) self) -> Tensor(a)", conjugate);
  ops.alias("_conj(Tensor(a) self) -> Tensor(a)", "conj");
  ops.composite("conj_physical(Tensor self) -> Tensor", conjugate).with_inplace().with_out("out");
  ops.composite("resolve_conj(Tensor(a) self) -> Tensor(a)", itself);
  ops.composite("resolve_neg(Tensor(a) self) -> Tensor(a)", itself);
  ops.composite("mH(Tensor(a) self) -> Tensor(a)", [](const Tensor& x) { return conj(mT(x)); });
  ops.alias("adjoint(Tensor(a) self) -> Tensor(a)", "mH");
  ops.composite("matrix_H(Tensor(a) self) -> Tensor(a)", adjoint_of_matrix);
}

}  // namespace keyrail::aten
