#pragma once

#include <keyrail/backend.hpp>

namespace keyrail::cpu {

std::unique_ptr<Backend> make_backend();

}  // namespace keyrail::cpu
