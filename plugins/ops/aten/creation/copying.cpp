// Copies, and conversions of dtype, device and memory format.
#include "creation/options.hpp"
#include "declarations.hpp"
#include "devices/transfer.hpp"
#include "rules/geometry.hpp"
#include "rules/overlap.hpp"

namespace keyrail::aten {
namespace {

void copy_shape(Shapes& out, const Tensor& self, const Tensor& source, bool /*non_blocking*/) {
  if (!broadcasts_to(source.sizes(), self.sizes())) {
    fail(ErrorKind::value, "the source ", source, " does not broadcast to the target ", self);
  }
  check_writable(self);
  if (self.device() != source.device() || checked_overlap(self, source) != Overlap::none) {
    out.decline();
  }
}

Tensor adapt_copy(const Tensor& self, const Tensor& source, bool non_blocking) {
  if (self.device() != source.device()) {
    copy_between_devices(self, source, non_blocking);
  } else if (overlap_of(self, source) != Overlap::same) {
    copy_(self, keyrail::clone(source), non_blocking);
  }
  return self;
}

Tensor overwritten(const Tensor& self, const Tensor& source, bool non_blocking) {
  return copy_(empty_like(self), source, non_blocking);
}

Tensor clone(const Tensor& x, std::optional<MemoryFormat> format) {
  return copy_(empty_like(x, std::nullopt, std::nullopt, format), x);
}

Tensor contiguous(const Tensor& x, MemoryFormat format) {
  const bool is_ready = format == MemoryFormat::contiguous
                            ? x.is_contiguous()
                            : has_strides(x, strides_in_format(x.sizes(), format));
  return is_ready ? x : keyrail::clone(x, format);
}

Tensor converted_copy(Call& call) {
  const Tensor& x = call.arg<Tensor>(0);
  const Options options = options_like_self(call, 1);
  const MemoryFormat format = format_of(call, MemoryFormat::preserve);
  return copy_(empty_like(x, options.dtype, options.device, format), x, call.arg<bool>(5));
}

// Every overload of `to` ends in `non_blocking, copy, memory_format`.
Tensor converted(const Call& call, const Options& options) {
  const Tensor& x = call.arg<Tensor>(0);
  const auto non_blocking = call.arg<bool>(call.args().size() - 3);
  const auto copy = call.arg<bool>(call.args().size() - 2);
  const MemoryFormat format = format_of(call, MemoryFormat::preserve);
  if (!copy && options.dtype == x.dtype() && options.device == x.device() &&
      (format == MemoryFormat::preserve || format == suggested_format(x))) {
    return x;
  }
  return _to_copy(x, options.dtype, options.device, non_blocking, format);
}

Tensor to_options(Call& call) { return converted(call, options_like_self(call, 1)); }
Tensor to_dtype(Call& call) { return converted(call, {call.arg<DType>(1), call.device()}); }
Tensor to_device(Call& call) { return converted(call, {call.arg<DType>(2), call.arg<Device>(1)}); }

Tensor to_other(Call& call) {
  const Tensor& other = call.arg<Tensor>(1);
  return converted(call, {other.dtype(), other.device()});
}

Tensor type_as(const Tensor& x, const Tensor& other) { return to(x, other); }

}  // namespace

void declare_copying(Declarations& ops) {
  ops.primitive("copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)")
      .shape(copy_shape)
      .adapter(adapt_copy);
  ops.composite("copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor", overwritten)
      .with_out("out");
  ops.composite("clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor", clone)
      .with_out("out");
  ops.composite("contiguous(Tensor(a) self, *, MemoryFormat memory_format=0) -> Tensor(a)",
                contiguous);

  ops.composite(
         "_to_copy(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
         "device=None, "
         "bool? pin_memory=None, bool non_blocking=False, MemoryFormat? memory_format=None) -> "
         "Tensor",
         converted_copy)
      .with_out("out");
  ops.composite(
      "to.dtype_layout(Tensor(a) self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None, bool non_blocking=False, bool copy=False, MemoryFormat? "
      "memory_format=None) -> Tensor(a)",
      to_options);
  ops.composite(
      "to.dtype(Tensor(a) self, ScalarType dtype, bool non_blocking=False, bool copy=False, "
      "MemoryFormat? memory_format=None) -> Tensor(a)",
      to_dtype);
  ops.composite(
      "to.device(Tensor(a) self, Device device, ScalarType dtype, bool non_blocking=False, bool "
      "copy=False, MemoryFormat? memory_format=None) -> Tensor(a)",
      to_device);
  ops.composite(
      "to.other(Tensor(a) self, Tensor other, bool non_blocking=False, bool copy=False, "
      "MemoryFormat? memory_format=None) -> Tensor(a)",
      to_other);
  ops.composite("type_as(Tensor self, Tensor other) -> Tensor", type_as);
}

}  // namespace keyrail::aten
