// The steps that need nothing but their registers.
#pragma once

#include "plan.hpp"

namespace keyrail::model {

/// Moves the value out where nothing else will read it.
inline Datum take(const Activation& values, ValueSource source) {
  if (source.is_last) {
    return std::move(values.registers[source.index]);
  }
  return values[source];
}

script::Data take_all(const Activation& values, const Step& step);

/// Sets the step's target, if it has one.
inline void store(const Activation& values, const Step& step, Datum&& result) {
  if (!step.targets.empty()) {
    values.registers[step.targets[0]] = std::move(result);
  }
}

/// Of an object or a tuple.
inline Datum& slot_of(const Datum& record, size_t index) {
  script::Data& items = record.record().items;
  if (index >= items.size()) [[unlikely]] {
    fail(ErrorKind::index, record.kind_name(), " has no slot ", index);
  }
  return items[index];
}

/// For an Action::node that is not a method.
void run_plain_node(const Activation& values, const Step& step);

}  // namespace keyrail::model
