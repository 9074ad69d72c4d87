// New tensors that are uninitialised or hold one value.
#include "creation/options.hpp"
#include "declarations.hpp"
#include "rules/geometry.hpp"

namespace keyrail::aten {
namespace {

Tensor allocate(Call& call) {
  const auto sizes = call.arg<IntList>(0);
  const Options options = options_at(call, 1, default_dtype);
  const MemoryFormat format = format_of(call, MemoryFormat::contiguous);
  if (format == MemoryFormat::contiguous) {
    return Tensor::empty(sizes, options.dtype, options.device);
  }
  return Tensor::empty(sizes, strides_in_format(sizes, format), options.dtype, options.device);
}

Tensor allocate_strided(Call& call) {
  const Options options = options_at(call, 2, default_dtype);
  return Tensor::empty(call.arg<IntList>(0), call.arg<IntList>(1), options.dtype, options.device);
}

Tensor allocate_like(Call& call) {
  const Tensor& self = call.arg<Tensor>(0);
  const Options options = options_like_self(call, 1);
  const Dims strides = strides_like(self, format_of(call, MemoryFormat::preserve));
  return Tensor::empty(self.sizes(), strides, options.dtype, options.device);
}

Tensor empty_permuted(Call& call) {
  const auto sizes = call.arg<IntList>(0);
  const auto order = call.arg<IntList>(1);
  if (order.size() != sizes.size()) {
    fail(ErrorKind::value, "the physical layout ", order, " is no order for the sizes ", sizes);
  }
  dim_mask(order, sizes.length());
  Dims strides(sizes);
  Dims physical_sizes;
  for (const int64_t dim : order) {
    physical_sizes.push_back(sizes[wrap_dim(dim, sizes.length())]);
  }
  const Dims physical_strides = contiguous_strides(physical_sizes);
  for (size_t i = 0; i < order.size(); ++i) {
    strides[wrap_dim(order[i], sizes.length())] = physical_strides[i];
  }
  const Options options = options_at(call, 2, default_dtype);
  return empty_strided(sizes, strides, options.dtype, options.device);
}

Tensor new_empty(Call& call) {
  const Options options = options_like_self(call, 2);
  return empty(call.arg<IntList>(1), options.dtype, options.device);
}

Tensor new_empty_strided(Call& call) {
  const Options options = options_like_self(call, 3);
  return empty_strided(call.arg<IntList>(1), call.arg<IntList>(2), options.dtype, options.device);
}

Tensor filled(IntList sizes, Scalar value, const Options& options) {
  return fill_(empty(sizes, options.dtype, options.device), value);
}

Tensor filled_like(const Call& call, Scalar value) {
  const Options options = options_like_self(call, first_option(call.op()));
  const MemoryFormat format = format_of(call, MemoryFormat::preserve);
  return fill_(empty_like(call.arg<Tensor>(0), options.dtype, options.device, format), value);
}

template <int value>
Tensor constant(Call& call) {
  return filled(call.arg<IntList>(0), value, options_at(call, 1, default_dtype));
}

template <int value>
Tensor constant_like(Call& call) {
  return filled_like(call, value);
}

template <int value>
Tensor new_constant(Call& call) {
  return filled(call.arg<IntList>(1), value, options_like_self(call, 2));
}

Tensor full(Call& call) {
  const auto value = call.arg<Scalar>(1);
  return filled(call.arg<IntList>(0), value, options_at(call, 2, dtype_for(value)));
}

Tensor full_like(Call& call) { return filled_like(call, call.arg<Scalar>(1)); }

Tensor new_full(Call& call) {
  return filled(call.arg<IntList>(1), call.arg<Scalar>(2), options_like_self(call, 3));
}

Tensor scalar_tensor(Call& call) {
  return filled({}, call.arg<Scalar>(0), options_at(call, 1, default_dtype));
}

Tensor identity(int64_t rows, int64_t columns, const Options& options) {
  Tensor matrix = filled({rows, columns}, 0, options);
  fill_(diagonal(matrix), 1);
  return matrix;
}

Tensor square_eye(Call& call) {
  return identity(call.arg<int64_t>(0), call.arg<int64_t>(0), options_at(call, 1, default_dtype));
}

Tensor oblong_eye(Call& call) {
  return identity(call.arg<int64_t>(0), call.arg<int64_t>(1), options_at(call, 2, default_dtype));
}

void fill_shape(Shapes& /*out*/, const Tensor& self, Scalar value) {
  // As in PyTorch, a lone 16-bit float may overflow to infinity.
  if (!is_half(self.dtype()) || self.numel() != 1) {
    check_fits(value, self.dtype());
  }
}

Tensor fill_from(const Tensor& self, const Tensor& value) {
  if (value.dim() != 0) {
    fail(ErrorKind::value, "expected a 0-d value, got ", value);
  }
  // The value may be one of the elements that are overwritten.
  return copy_(self, clone(value));
}

Tensor filled_copy(const Tensor& x, Scalar value) { return fill_(empty_like(x), value); }
Tensor filled_copy_from(const Tensor& x, const Tensor& value) {
  return fill_(empty_like(x), value);
}

}  // namespace

void declare_factories(Declarations& ops) {
  ops.any_device(
         "empty.memory_format(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, "
         "Device? "
         "device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
         allocate)
      .with_out("out");
  ops.any_device(
         "empty_strided(SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, Layout? "
         "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
         allocate_strided)
      .with_out("out");
  ops.any_device(
      "empty_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
      allocate_like);
  ops.composite(
      "empty_permuted(SymInt[] size, int[] physical_layout, *, ScalarType? dtype=None, Layout? "
      "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      empty_permuted);
  ops.composite(
      "new_empty(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, "
      "Device? device=None, bool? pin_memory=None) -> Tensor",
      new_empty);
  ops.composite(
      "new_empty_strided(Tensor self, SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, "
      "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      new_empty_strided);

  ops.composite(
         "zeros(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, "
         "bool? pin_memory=None) -> Tensor",
         constant<0>)
      .with_out("out");
  ops.composite(
         "ones(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
         "bool? pin_memory=None) -> Tensor",
         constant<1>)
      .with_out("out");
  ops.composite(
         "full(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, "
         "Device? device=None, bool? pin_memory=None) -> Tensor",
         full)
      .with_out("out");
  ops.composite(
      "zeros_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
      constant_like<0>);
  ops.composite(
      "ones_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
      "bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
      constant_like<1>);
  ops.composite(
         "full_like(Tensor self, Scalar fill_value, *, ScalarType? dtype=None, Layout? "
         "layout=None, "
         "Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor",
         full_like)
      .with_out("out");
  ops.composite(
      "new_zeros(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, "
      "Device? device=None, bool? pin_memory=None) -> Tensor",
      new_constant<0>);
  ops.composite(
      "new_ones(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, "
      "Device? device=None, bool? pin_memory=None) -> Tensor",
      new_constant<1>);
  ops.composite(
      "new_full(Tensor self, SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? "
      "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
      new_full);
  ops.composite(
         "scalar_tensor(Scalar s, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, bool? pin_memory=None) -> Tensor",
         scalar_tensor)
      .with_out("out");
  ops.composite(
         "eye(SymInt n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
         "pin_memory=None) -> Tensor",
         square_eye)
      .with_out("out");
  ops.composite(
         "eye.m(SymInt n, SymInt m, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, bool? pin_memory=None) -> Tensor",
         oblong_eye)
      .with_out("m_out");

  ops.primitive("fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)").shape(fill_shape);
  ops.composite("fill_.Tensor(Tensor(a!) self, Tensor value) -> Tensor(a!)", fill_from);
  ops.composite("fill.Scalar(Tensor self, Scalar value) -> Tensor", filled_copy)
      .with_out("Scalar_out");
  ops.composite("fill.Tensor(Tensor self, Tensor value) -> Tensor", filled_copy_from);
  ops.composite("zero_(Tensor(a!) self) -> Tensor(a!)",
                [](const Tensor& x) { return fill_(x, 0); });
  ops.composite("zero(Tensor self) -> Tensor", [](const Tensor& x) { return zeros_like(x); });
}

}  // namespace keyrail::aten
