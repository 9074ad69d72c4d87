#include "inspector/library_file.hpp"

#include "child_process.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace keyrail::cli {
namespace {

// A file that is read in parts, none of which is trusted to exist.
class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  uint64_t size() const {
    struct stat facts {};
    return fstat(descriptor_, &facts) == 0 && S_ISREG(facts.st_mode) ? facts.st_size : 0;
  }

  /// Empty unless all of it is there.
  template <class Item>
  std::vector<Item> read(uint64_t offset, uint64_t count) const {
    if (offset > size() || count > (size() - offset) / sizeof(Item)) {
      return {};
    }
    std::vector<Item> items(count);
    const auto bytes = static_cast<ssize_t>(count * sizeof(Item));
    items.resize(pread(descriptor_, items.data(), bytes, offset) == bytes ? count : 0);
    return items;
  }

 private:
  int descriptor_;
};

std::string_view before(std::string_view text, std::string_view end) {
  return text.substr(0, text.find(end));
}

// "\tlibm.so.6 => /lib/libm.so.6 (0x7f...)", "\tlibx.so => not found" or "undefined symbol:
// f\t(...)".
void read_line(std::string_view line, Linkage& linkage) {
  constexpr std::string_view undefined = "undefined symbol: ";
  constexpr std::string_view arrow = " => ";
  if (line.starts_with(undefined)) {
    const std::string symbol(before(line.substr(undefined.size()), "\t"));
    if (std::ranges::count(linkage.unresolved_symbols, symbol) == 0) {
      linkage.unresolved_symbols.push_back(symbol);
    }
  } else if (const size_t at = line.find(arrow); line.starts_with('\t') && at != line.npos) {
    const std::string_view place = before(line.substr(at + arrow.size()), " (0x");
    linkage.libraries.push_back(
        {std::string(line.substr(1, at - 1)), std::string(place == "not found" ? "" : place)});
  }
}

}  // namespace

std::vector<std::string> exported_symbols(const std::string& path) {
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const auto header = file.read<Elf64_Ehdr>(0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_ident[EI_CLASS] != ELFCLASS64) {
    return {};
  }
  const auto sections = file.read<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum);
  const auto table = std::ranges::find(sections, Elf64_Word{SHT_DYNSYM}, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) {
    return {};
  }
  const Elf64_Shdr& strings = sections[table->sh_link];
  std::vector<char> names = file.read<char>(strings.sh_offset, strings.sh_size);
  names.push_back('\0');

  std::vector<std::string> exported;
  for (const Elf64_Sym& symbol :
       file.read<Elf64_Sym>(table->sh_offset, table->sh_size / sizeof(Elf64_Sym))) {
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
        ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && symbol.st_name < names.size()) {
      exported.emplace_back(&names[symbol.st_name]);
    }
  }
  std::sort(exported.begin(), exported.end());
  return exported;
}

std::vector<std::string> Linkage::missing_libraries() const {
  std::vector<std::string> missing;
  for (const Library& library : libraries) {
    if (library.path.empty() && std::ranges::count(missing, library.name) == 0) {
      missing.push_back(library.name);
    }
  }
  return missing;
}

Linkage linkage_of(const std::string& path, double seconds) {
  Dl_info linker{};
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &linker) == 0) {
    return {};
  }
  const File listing(memfd_create("linkage", MFD_CLOEXEC));
  // With these settings it lists what it would map and bind, as it does for `ldd -r`.
  const auto ask_linker = [&](const Send& /*send*/) {
    for (const char* setting : {"LD_TRACE_LOADED_OBJECTS", "LD_WARN", "LD_BIND_NOW"}) {
      setenv(setting, "1", 1);
    }
    dup2(listing.descriptor(), STDOUT_FILENO);
    dup2(listing.descriptor(), STDERR_FILENO);
    execl(linker.dli_fname, linker.dli_fname, path.c_str(), nullptr);
  };
  run_in_child(
      ask_linker, [](const Record& /*record*/) {}, seconds);

  Linkage linkage;
  const std::vector<char> lines = listing.read<char>(0, listing.size());
  for (std::string_view rest(lines.data(), lines.size()); !rest.empty();) {
    const std::string_view line = before(rest, "\n");
    read_line(line, linkage);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return linkage;
}

}  // namespace keyrail::cli
