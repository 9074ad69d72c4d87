// Reads a tensor on any device with no operator involved: so no mode sees it, and it depends on
// none of the kernels that a mode may be checking.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail {

/// False for a wrapper, and on a device whose tensors have shapes only.
bool has_elements(const Tensor& tensor);

/// A plain, finished copy on `device` with the same sizes, and strides if it has any.
Tensor copy_with_strides(const Tensor& tensor, Device device);

/// The elements in row-major order, as a 1-d tensor on the host that may share the storage. A
/// complex element becomes two real ones.
Tensor flat_elements(const Tensor& tensor);
/// The reverse, for a host tensor: writes such elements to it.
void assign_flat_elements(const Tensor& target, const Tensor& flat);

/// The index of the element at a position in `flat_elements(tensor)`.
Dims index_at(const Tensor& tensor, int64_t position);

}  // namespace keyrail
