#pragma once

#include <keyrail/call.hpp>

namespace keyrail::aten {

/// The kernel of last resort: copies the arguments to the host, calls the operator there, and
/// copies back the results and whatever it wrote. The scope's `fallback` says whether it may.
void run_on_host(Call& call);

}  // namespace keyrail::aten
