#include "names_metadata.hpp"

#include "passing_errors.hpp"

namespace keyrail::files {
namespace {

std::string key_for(const std::string& tensor) { return "dim_names." + tensor; }

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names(1);
  for (const char letter : list) {
    if (letter != ',') {
      names.back() += letter;
    } else if (names.emplace_back(); names.size() > KR_MAX_DIMS) {
      break;
    }
  }
  return names;
}

}  // namespace

FileMetadata with_names(FileMetadata metadata, const FileTensors& tensors) {
  for (const auto& [key, tensor] : tensors) {
    metadata.erase(key_for(key));
    if (api().tensor_names(tensor.raw()) != nullptr) {
      std::string& list = metadata[key_for(key)];
      for (const std::string& name : tensor.names()) {
        list += text(list.empty() ? "" : ",", name.empty() ? "*" : name);
      }
    }
  }
  return metadata;
}

void apply_names(TensorFile& file) {
  for (const auto& [key, tensor] : file.tensors) {
    const auto entry = file.metadata.find(key_for(key));
    if (entry == file.metadata.end()) {
      continue;
    }
    try {
      tensor.set_names(split_names(entry->second));
      file.metadata.erase(entry);
    } catch (const Error& error) {
      rethrow_if_passing(error);
      if (error.kind() == ErrorKind::value) {
        fail(ErrorKind::format, "the metadata \"", printable(entry->first),
             "\" is damaged: ", printable(error.message()));
      }
      // Without the plugin for names, the elements are still of use.
      warn("tensor \"", printable(key), "\" is read without its names: ", error.message());
    }
  }
}

}  // namespace keyrail::files
