// NumPy's format for one array: a Python dict that describes it, and then its elements.
#pragma once

#include "bytes.hpp"
#include "saving/atomic_file.hpp"

namespace keyrail::files {

/// An array in Fortran order keeps it, as strides. A big-endian one is converted.
Tensor read_npy(const Bytes& file);
void write_npy(AtomicFile& file, const Tensor& tensor);

}  // namespace keyrail::files
