// The safetensors format: the length of a JSON header, the header, and the tensors end to end.
#pragma once

#include "bytes.hpp"
#include "saving/atomic_file.hpp"

#include <keyrail/tensor_files.hpp>

namespace keyrail::files {

/// The first is the format's own limit.
inline constexpr size_t max_safetensors_header = 100'000'000;
inline constexpr size_t max_safetensors_header_values = 2'000'000;

TensorFile read_safetensors(const Bytes& file);
void write_safetensors(AtomicFile& file, const FileTensors& tensors, const FileMetadata& metadata);

}  // namespace keyrail::files
