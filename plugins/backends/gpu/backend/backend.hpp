#pragma once

#include <keyrail/backend.hpp>

#include <memory>

namespace keyrail::gpu {

/// Fails as unavailable, with the cause, if there is no device to serve.
std::unique_ptr<Backend> make_backend();

}  // namespace keyrail::gpu
