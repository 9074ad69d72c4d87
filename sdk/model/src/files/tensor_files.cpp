// The C API of <keyrail/tensor_files.h>.
#include <keyrail/tensor_files.hpp>

#include "c_arguments.hpp"
#include "format.hpp"
#include "mapped_file.hpp"
#include "npy.hpp"
#include "safetensors.hpp"

namespace kr = keyrail;
namespace files = keyrail::files;
using keyrail::model::required;
using keyrail::model::span_of;

struct kr_tensor_file {
  explicit kr_tensor_file(kr::TensorFile read) : content(std::move(read)) {
    for (const auto& [name, tensor] : content.tensors) {
      tensors.push_back({name.c_str(), tensor.raw()});
    }
    for (const auto& [name, value] : content.metadata) {
      metadata.push_back({name.c_str(), value.c_str()});
    }
  }

  kr::TensorFile content;
  // Both borrow from `content`.
  std::vector<kr_file_tensor> tensors;
  std::vector<kr_option> metadata;
};

namespace {

kr::TensorFile read_either_format(const files::Bytes& file) {
  switch (const files::Format format = files::format_of(file)) {
    case files::Format::npy:
      return {kr::FileFormat::npy, {{"", files::read_npy(file)}}, {}};
    case files::Format::safetensors:
      return files::read_safetensors(file);
    default:
      files::refuse_as_tensors(format);
  }
}

const kr::Tensor& to_write(kr_tensor* const& tensor) {
  if (tensor == nullptr) {
    kr::fail(kr::ErrorKind::type, "expected a tensor to write, got None");
  }
  return kr::Tensor::borrow(tensor);
}

template <class Map>
void add_once(Map& map, const char* name, typename Map::mapped_type value) {
  if (!map.emplace(required(name, "name"), std::move(value)).second) {
    kr::fail(kr::ErrorKind::value, "the name \"", kr::printable(name), "\" is given twice");
  }
}

template <class Body>
kr_status guarded_in_file(const char* path, Body body) {
  return kr::guarded([&] { files::in_file(required(path, "path"), body); });
}

}  // namespace

kr_status kr_tensor_file_read(const char* path, kr_tensor_file** out) {
  return kr::guarded([&] {
    *required(out, "out") = nullptr;
    files::in_file(required(path, "path"),
                   [&] { *out = new kr_tensor_file(read_either_format(files::map_file(path))); });
  });
}

void kr_tensor_file_release(kr_tensor_file* file) { delete file; }

kr_file_format kr_tensor_file_format(const kr_tensor_file* file) {
  return static_cast<kr_file_format>(file->content.format);
}

const kr_file_tensor* kr_tensor_file_tensors(const kr_tensor_file* file, size_t* count) {
  *count = file->tensors.size();
  return file->tensors.data();
}

const kr_option* kr_tensor_file_metadata(const kr_tensor_file* file, size_t* count) {
  *count = file->metadata.size();
  return file->metadata.data();
}

kr_status kr_write_npy(const char* path, kr_tensor* tensor) {
  return guarded_in_file(path, [&] {
    files::AtomicFile file(path);
    files::write_npy(file, to_write(tensor));
    file.commit();
  });
}

kr_status kr_write_safetensors(const char* path, const kr_file_tensor* tensors, size_t count,
                               const kr_option* metadata, size_t metadata_count) {
  return guarded_in_file(path, [&] {
    kr::FileTensors named;
    for (const kr_file_tensor& entry : span_of(tensors, count, "tensors")) {
      add_once(named, entry.name, to_write(entry.tensor));
    }
    kr::FileMetadata strings;
    for (const kr_option& entry : span_of(metadata, metadata_count, "metadata")) {
      add_once(strings, entry.name, required(entry.value, "value"));
    }
    files::AtomicFile file(path);
    files::write_safetensors(file, named, strings);
    file.commit();
  });
}

kr_status kr_check_writable(const char* path) {
  return guarded_in_file(path, [&] { const files::AtomicFile never_committed(path); });
}
