// Reads what torch.export.save writes.
#pragma once

#include "files/zip_archive.hpp"
#include "graph/function.hpp"

namespace keyrail::model {

/// Its one method, "forward", with the weights on the host.
Function read_pt2(files::ZipArchive archive);

}  // namespace keyrail::model
