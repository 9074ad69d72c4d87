#pragma once

#include <keyrail/backend.hpp>

#include <memory>

namespace keyrail::opencl {

/// Its storage handles are cl_mem objects, not addresses. Fails as unavailable with no device.
std::unique_ptr<Backend> make_backend();

}  // namespace keyrail::opencl
