#pragma once

#include <keyrail/call.hpp>

namespace keyrail::aten {

/// What the four arguments `dtype, layout, device, pin_memory` ask of a new tensor.
struct Options {
  DType dtype;
  Device device;
};

/// Where the four start in a schema that has them.
inline size_t first_option(Operator op) {
  size_t layout = 1;
  while (std::string_view(op.arguments()[layout]->name) != "layout") {
    ++layout;
  }
  return layout - 1;
}

/// Reads them from argument `first` on. The device defaults to the call's.
inline Options options_at(const Call& call, size_t first, DType usual_dtype) {
  const int64_t layout = call.arg<std::optional<int64_t>>(first + 1).value_or(KR_LAYOUT_STRIDED);
  if (layout != KR_LAYOUT_STRIDED) {
    fail(ErrorKind::unsupported, "only strided tensors can be made, not those of layout ", layout);
  }
  return {call.arg<std::optional<DType>>(first).value_or(usual_dtype),
          call.arg<std::optional<Device>>(first + 2).value_or(call.device())};
}

/// The same for an operator whose first argument is a tensor that gives the defaults.
inline Options options_like_self(const Call& call, size_t first) {
  const Tensor& self = call.arg<Tensor>(0);
  return {options_at(call, first, self.dtype()).dtype,
          call.arg<std::optional<Device>>(first + 2).value_or(self.device())};
}

/// The `MemoryFormat?` that is a call's last argument.
inline MemoryFormat format_of(const Call& call, MemoryFormat otherwise) {
  return unbox<std::optional<MemoryFormat>>(call.args().back()).value_or(otherwise);
}

}  // namespace keyrail::aten
