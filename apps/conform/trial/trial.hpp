#pragma once

#include "cases/case.hpp"
#include "verdict.hpp"

namespace keyrail::conform {

/// Has the kernel of `plugin` run the case on `device`, and judges what it did.
Verdict try_case(const Case& tried, Device device, const std::string& plugin, Random& random);

}  // namespace keyrail::conform
