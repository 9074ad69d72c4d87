// Stands before the C library's calls that put a finished file in place.
#pragma once

#include <functional>
#include <string_view>

/// Hears of each `fsync`, `linkat` and `rename` before it is made, and of each `access` to /proc.
/// It gives 0 to let the call go ahead, or the `errno` that it is to fail with.
extern std::function<int(std::string_view name)> before_file_call;
