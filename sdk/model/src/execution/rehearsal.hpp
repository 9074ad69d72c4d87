#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail::model {

/// While it lives, the thread runs a method only to learn which operators it calls, and tensors on
/// the meta device stand for the model's. See Note [Traces].
class Rehearsal {
 public:
  explicit Rehearsal(Device device) : device_(device), outer_(std::exchange(current, this)) {}
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal() { current = outer_; }

  /// For all that a trace cannot repeat: it ends a rehearsal, and otherwise does nothing.
  static void rule_out(const char* reason) {
    if (current != nullptr) [[unlikely]] {
      fail(ErrorKind::unsupported, reason);
    }
  }

  /// Where it is, or would be in a real run.
  static Device device_of(const Tensor& tensor) {
    return current != nullptr && tensor.device() == current->meta_ ? current->device_
                                                                   : tensor.device();
  }

 private:
  static constinit inline thread_local const Rehearsal* current = nullptr;

  Device device_;
  Device meta_{"meta"};
  const Rehearsal* outer_;
};

}  // namespace keyrail::model
