// An export keeps a region under torch.autocast as it was written, without the casts. It does
// record the dtype of each result, and the casts follow from that, whichever device's rules
// applied.
#pragma once

#include <keyrail/dtype.hpp>

#include <optional>

namespace keyrail::model {

/// The dtype that `op` needs its floating arguments in, under autocast to `low`, to give `result`.
std::optional<DType> autocast_dtype(std::string_view op, DType low, DType result);

}  // namespace keyrail::model
