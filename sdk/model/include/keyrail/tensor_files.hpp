// Tensors as .npy and .safetensors files. tensor_files.h describes each function.
#pragma once

#include <keyrail/tensor_files.h>
#include <keyrail/tensor.hpp>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace keyrail {

enum class FileFormat : kr_file_format {
  npy = KR_FORMAT_NPY,
  safetensors = KR_FORMAT_SAFETENSORS,
};

using FileTensors = std::map<std::string, Tensor, std::less<>>;
using FileMetadata = std::map<std::string, std::string, std::less<>>;

struct TensorFile {
  FileFormat format;
  /// A .npy file's one tensor is named "".
  FileTensors tensors;
  FileMetadata metadata;
};

inline TensorFile read_tensor_file(const std::string& path) {
  kr_tensor_file* raw = nullptr;
  check(kr_tensor_file_read(path.c_str(), &raw));
  const std::unique_ptr<kr_tensor_file, void (*)(kr_tensor_file*)> owner(raw,
                                                                         kr_tensor_file_release);

  TensorFile file{static_cast<FileFormat>(kr_tensor_file_format(raw)), {}, {}};
  size_t count = 0;
  const kr_file_tensor* tensors = kr_tensor_file_tensors(raw, &count);
  for (const kr_file_tensor& entry : std::span(tensors, count)) {
    file.tensors.emplace(entry.name, Tensor::borrow(entry.tensor));
  }
  const kr_option* metadata = kr_tensor_file_metadata(raw, &count);
  for (const kr_option& entry : std::span(metadata, count)) {
    file.metadata.emplace(entry.name, entry.value);
  }
  return file;
}

/// The tensor of a file that holds exactly one, in either format.
inline Tensor read_tensor(const std::string& path) {
  const FileTensors tensors = read_tensor_file(path).tensors;
  if (tensors.size() != 1) {
    fail(ErrorKind::value, printable(path), ": expected one tensor, found ", tensors.size());
  }
  return tensors.begin()->second;
}

inline void write_npy(const std::string& path, const Tensor& tensor) {
  check(kr_write_npy(path.c_str(), tensor.raw()));
}

inline void write_safetensors(const std::string& path, const FileTensors& tensors,
                              const FileMetadata& metadata = {}) {
  std::vector<kr_file_tensor> raw_tensors;
  raw_tensors.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    raw_tensors.push_back({name.c_str(), tensor.raw()});
  }
  std::vector<kr_option> raw_metadata;
  raw_metadata.reserve(metadata.size());
  for (const auto& [name, value] : metadata) {
    raw_metadata.push_back({name.c_str(), value.c_str()});
  }
  check(kr_write_safetensors(path.c_str(), raw_tensors.data(), raw_tensors.size(),
                             raw_metadata.data(), raw_metadata.size()));
}

inline void check_writable(const std::string& path) { check(kr_check_writable(path.c_str())); }

}  // namespace keyrail
