// The safetensors format: the length of a JSON header, the header, and the tensors end to end.
#pragma once

#include "atomic_file.hpp"

#include <map>

namespace keyrail::files {

inline constexpr std::string_view safetensors_metadata_key = "__metadata__";

/// As "F32".
std::string safetensors_code(DType dtype);

/// Bytes of a name or of the metadata that are not UTF-8 become U+FFFD. `check_header` may
/// refuse the header, before anything is written.
void write_safetensors_content(AtomicFile& file,
                               const std::map<std::string, Tensor, std::less<>>& tensors,
                               const std::map<std::string, std::string, std::less<>>& metadata,
                               void (*check_header)(std::string_view) = nullptr);

}  // namespace keyrail::files
