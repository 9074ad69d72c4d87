#pragma once

#include "cases/case.hpp"

namespace keyrail::conform {

/// How the device's outputs, brought to the host, differ from the case's. Empty if they agree.
std::string difference(const Case& tried, const Outputs& actual);

}  // namespace keyrail::conform
