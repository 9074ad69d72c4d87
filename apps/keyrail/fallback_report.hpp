// What a run left to the host, and the kernels that would end that.
#pragma once

#include <keyrail/detail/json_writer.hpp>

namespace keyrail::cli {

/// To standard error. Nothing if nothing fell back.
void report_fallbacks();
Json fallbacks_as_json();

}  // namespace keyrail::cli
