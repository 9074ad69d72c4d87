// Calls in words, for logs and reports.
#pragma once

#include <keyrail/call.hpp>

namespace keyrail {

/// "aten::softmax.int(float32[N=1, 10], dim=1)". Arguments at their defaults are left out, and a
/// tensor on another device than the call's reads "float32[]@cpu".
std::string describe(const Call& call);
/// "float32[1, 10]", or several in parentheses.
std::string describe(const Results& results, Device call_device);
/// "head.softmax (net.py:12)", or as much of that as is known.
std::string describe(const kr_site& site);

bool is_default(const kr_argument& argument, const kr_value& value);

}  // namespace keyrail
