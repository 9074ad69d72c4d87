// Tells files apart by their content, and explains those that were given in the wrong place.
#pragma once

#include "zip_archive.hpp"

namespace keyrail::files {

enum class Format {
  pt2,
  /// An export from before PyTorch 2.8, around `serialized_exported_program.json`.
  early_pt2,
  torchscript,
  /// From torch.save, as a zip file or a bare pickle.
  checkpoint,
  npy,
  npz,
  safetensors,
  onnx,
  gguf,
  lfs_pointer,
  html,
  other_zip,
  unknown,
};

/// Fails for a zip file that is damaged.
Format format_of(const Bytes& file);
Format format_of(const ZipArchive& archive);

/// Each says what the file is, and how to get one that will do.
[[noreturn]] void refuse_as_model(Format format);
[[noreturn]] void refuse_as_tensors(Format format);

/// Opens a file of Format::pt2 or Format::torchscript, and refuses any other as a model.
ZipArchive open_model(const Bytes& file);

}  // namespace keyrail::files
