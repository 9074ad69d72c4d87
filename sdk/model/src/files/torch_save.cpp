#include "torch_save.hpp"

namespace keyrail::files {

void require_little_endian(const ZipArchive& archive) {
  if (archive.contains("byteorder") && archive.read("byteorder").text() != "little") {
    fail(ErrorKind::unsupported,
         "the archive was written on a big-endian machine. Load and save it again with PyTorch on "
         "a little-endian one.");
  }
}

std::map<std::string, std::string, std::less<>> read_extra_files(const ZipArchive& archive) {
  constexpr std::string_view folder = "extra/";
  std::map<std::string, std::string, std::less<>> contents;
  for (const std::string& name : archive.names()) {
    if (name.starts_with(folder)) {
      contents.emplace(name.substr(folder.size()),
                       archive.read(name, archive.size_of(name)).text());
    }
  }
  return contents;
}

Pickled read_torch_save(const ZipArchive& archive) {
  require_little_endian(archive);
  const Bytes pickle = archive.read("data.pkl");
  return read_pickle(pickle.text(),
                     [&](std::string_view key) { return archive.storage(text("data/", key)); });
}

}  // namespace keyrail::files
