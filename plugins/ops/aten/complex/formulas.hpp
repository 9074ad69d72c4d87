// Which operators take complex numbers, and how: see Note [Complex numbers]. Names have no
// namespace.
#pragma once

#include <keyrail/call.hpp>

namespace keyrail::aten {

/// Empty if there is none. It checks the arguments itself, as the shape rule has not.
kr_closure complex_formula(std::string_view name);

/// Whether the operator's own formula is also right for complex numbers.
bool holds_for_complex(std::string_view name);

}  // namespace keyrail::aten
