// Checks of the values in a tensor. They wait for its device, and pass on one that has no data.
#pragma once

#include "devices/transfer.hpp"

#include <keyrail/aten.hpp>

namespace keyrail::aten {

/// Fails, with the first element of `values` at which `holds` is false, unless there is none.
inline void require_each(const Tensor& holds, const Tensor& values, std::string_view demand) {
  if (holds.device().has_data() && !all(holds).item().to<bool>()) {
    fail(ErrorKind::value, demand, ", got ", select(masked_select(values, ~holds), 0, 0).item());
  }
}

}  // namespace keyrail::aten
