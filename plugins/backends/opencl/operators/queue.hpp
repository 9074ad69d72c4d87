#pragma once

#include <keyrail/call.hpp>

#include "kernels/shared.h"
#include "runtime/context.hpp"

namespace keyrail::opencl {

/// The dtype of the kernels' Number for tensors of `dtype`.
constexpr DType number_dtype(DType dtype) {
  if (!is_floating(dtype)) {
    return DType::int64;
  }
  return is_half(dtype) ? DType::float32 : dtype;
}

/// One argument of a kernel.
class Argument {
 public:
  /// A `long`.
  Argument(int64_t integer) { hold(integer); }
  Argument(DType dtype) : Argument(static_cast<int64_t>(dtype)) {}
  /// A `Number`, for use beside tensors of `dtype`.
  Argument(Scalar number, DType dtype);
  Argument(cl_mem buffer) { hold(buffer); }
  /// The whole buffer, whatever the tensor's offset. NULL for None.
  Argument(const Tensor& tensor)
      : Argument(static_cast<cl_mem>(tensor ? tensor.raw()->storage->handle : nullptr)) {}
  /// A struct of shared.h, which is borrowed.
  template <class Struct>
  requires std::is_aggregate_v<Struct> Argument(const Struct& value)
      : borrowed_(&value), size_(sizeof(Struct)) {}

  Programs::Bytes bytes() const {
    return {static_cast<const std::byte*>(borrowed_ != nullptr ? borrowed_ : &held_), size_};
  }

 private:
  template <class T>
  void hold(T value) {
    size_ = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
    std::memcpy(&held_, &value, size_);
  }

  uint64_t held_ = 0;
  const void* borrowed_ = nullptr;
  size_t size_ = 0;
};

/// The first parameter of each operator's function: the call, and the way to its stream.
class Queue : public Call {
 public:
  Queue(const kr_call* raw, const kr_value* args, kr_value* slots)
      : Call(raw, args, slots),
        context_(Context::of(raw->device.index)),
        stream_(context_.stream(raw->stream)) {}

  const Hardware& hardware() const { return context_.hardware(); }
  /// What a kernel needs to report a `Fault`.
  Argument fault_record() const { return stream_.fault_record(); }
  Argument op_name() const { return reinterpret_cast<int64_t>(op().raw()->name); }

  /// A temporary, which may die as soon as the work that uses it is queued.
  Tensor empty(IntList sizes, DType dtype) const { return Tensor::empty(sizes, dtype, device()); }

  /// Runs a kernel on tensors of `dtype`. It gets `count`, and then the other arguments.
  void launch(std::string_view kernel, DType dtype, int64_t count, List<Argument> arguments) const;

 private:
  Context& context_;
  Stream& stream_;
};

}  // namespace keyrail::opencl
