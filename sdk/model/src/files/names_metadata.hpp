// Names of dimensions in a file's metadata: {"dim_names.x": "N,*,H"} for the tensor "x".
#pragma once

#include <keyrail/tensor_files.hpp>

namespace keyrail::files {

/// `metadata`, with an entry for each tensor that has names and none for those that do not.
FileMetadata with_names(FileMetadata metadata, const FileTensors& tensors);
/// Moves these entries from the metadata onto their tensors.
void apply_names(TensorFile& file);

}  // namespace keyrail::files
