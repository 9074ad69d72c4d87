#pragma once

#include "pickle.hpp"
#include "zip_archive.hpp"

#include <map>

namespace keyrail::files {

/// Fails for an archive whose `byteorder` record says that its tensors are big-endian.
void require_little_endian(const ZipArchive& archive);

/// The records under `extra/`, by name.
std::map<std::string, std::string, std::less<>> read_extra_files(const ZipArchive& archive);

/// What `torch.save` wrote, such as the sample inputs in a .pt2 file.
Pickled read_torch_save(const ZipArchive& archive);

}  // namespace keyrail::files
