// Moves elements between devices, using no more of a backend than allocate, free and copy.
#pragma once

#include "rules/overlap.hpp"

namespace keyrail::aten {

/// Queues a copy of these bytes to a new storage on the host.
Storage start_download(const Storage& source, ByteRange range);

/// A copy on the host with the same strides, ready to be read.
Tensor host_mirror(const Tensor& tensor);

/// As `copy_`, for checked tensors on two devices. A copy to the host is always waited for.
void copy_between_devices(const Tensor& target, const Tensor& source, bool non_blocking);

}  // namespace keyrail::aten
