// Passes what a run holds to an operator, in the kinds that its schema takes.
#pragma once

#include "script/builtins/table.hpp"

namespace keyrail::model {

using script::Activation;
using script::Datum;
using script::ValueSource;

class OperatorCall {
 public:
  /// Each argument starts at its default. `device` is the model's.
  OperatorCall(const kr_operator* op, Device device);

  /// Borrows it.
  void set_constant(size_t position, const kr_value& constant);
  void set_source(size_t position, ValueSource source);
  /// A list that is gathered for each call, unless every item is a constant.
  void set_items(size_t position, std::vector<ValueSource> items, const Datum* constants);
  /// With no tensor to follow and no device, a factory would make its result on the host.
  void default_to_own_device();
  /// For a view: the operator for a first argument that is not contiguous. See Note [Strides].
  void set_copying_form(const kr_operator* op) { copying_op_ = op; }

  /// Stores result `i` in the register `targets[i]`.
  void run(const Activation& activation, std::span<const uint32_t> targets) const;

 private:
  struct Operand {
    size_t position;
    uint64_t kinds;
    ValueSource source = {};
    bool is_gathered = false;
    std::vector<ValueSource> items = {};
  };

  const kr_operator* op_;
  const kr_operator* copying_op_ = nullptr;
  Device device_;
  bool defaults_to_device_ = false;
  std::vector<kr_value> preset_;
  /// What `preset_` points into.
  std::vector<Value> lists_;
  std::vector<Operand> operands_;
};

}  // namespace keyrail::model
