// Reads what torch.jit.save writes.
#pragma once

#include "files/zip_archive.hpp"
#include "loaded_model.hpp"

namespace keyrail::torchscript {

/// Compiles "forward", and leaves the other methods until they are asked for.
std::unique_ptr<kr_model> load(const files::ZipArchive& archive, const model::Settings& settings);

}  // namespace keyrail::torchscript
