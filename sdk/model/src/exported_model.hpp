#pragma once

#include "files/zip_archive.hpp"
#include "loaded_model.hpp"

namespace keyrail::model {

/// The model in a .pt2 file.
std::unique_ptr<kr_model> load_exported(files::ZipArchive archive, const Settings& settings);

}  // namespace keyrail::model
