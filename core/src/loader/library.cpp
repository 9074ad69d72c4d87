#include "loader/library.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <boost/dll/shared_library.hpp>

#include <cstring>
#include <fstream>
#include <vector>

#include "failure.hpp"
#include "sized.hpp"

namespace keyrail::core {
namespace {

// The dynamic linker maps what the headers promise, and touching a part that the file lacks kills
// the process. Anything else that is wrong with the file, the linker reports itself.
void refuse_if_cut_short(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const auto size = static_cast<uint64_t>(file.tellg());
  const auto read = [&](uint64_t offset, auto& record) {
    return file.seekg(offset).read(reinterpret_cast<char*>(&record), sizeof(record)).good();
  };
  Elf64_Ehdr header{};
  if (!read(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    return;
  }
  Elf64_Phdr segment{};
  for (size_t i = 0; i < header.e_phnum && read(header.e_phoff + i * sizeof(segment), segment);
       ++i) {
    if (segment.p_type == PT_LOAD &&
        (segment.p_offset > size || segment.p_filesz > size - segment.p_offset)) {
      raise(KR_ERROR_UNAVAILABLE, path, " is cut short, at ", size, " bytes; copy it again");
    }
  }
}

}  // namespace

kr_entry open_library(const std::string& path) {
  namespace dll = boost::dll;
  // Never closed: tensors, caches and running calls may point into it.
  static auto* const opened = new std::vector<dll::shared_library>();

  refuse_if_cut_short(path);
  dll::fs::error_code error;
  dll::shared_library library(path, error, dll::load_mode::rtld_now | dll::load_mode::rtld_local);
  if (error) {
    const char* cause = dlerror();
    raise(KR_ERROR_UNAVAILABLE, cause != nullptr ? cause : join(path, " cannot be loaded"));
  }
  if (!library.has("kr_plugin_entry")) {
    raise(KR_ERROR_UNAVAILABLE, path, " is no plugin: it does not export kr_plugin_entry");
  }
  const kr_entry entry = read_sized(library.get<const kr_entry>("kr_plugin_entry"));
  if (entry.abi_major != KR_ABI_MAJOR) {
    raise(KR_ERROR_UNAVAILABLE, path, " was built for ABI ", entry.abi_major, ".", entry.abi_minor,
          ", and this Keyrail has ABI ", KR_ABI_MAJOR, ".", KR_ABI_MINOR);
  }
  required(entry.start, "the plugin's start function");
  opened->push_back(std::move(library));
  return entry;
}

}  // namespace keyrail::core
