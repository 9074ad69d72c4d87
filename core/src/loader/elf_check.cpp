#include "loader/elf_check.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <system_error>

#include "failure.hpp"

namespace keyrail::core {
namespace {

class File {
 public:
  explicit File(const std::string& path)
      : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0 || fstat(descriptor_, &facts_) != 0) {
      refuse("cannot be read: " + std::generic_category().message(errno));
    }
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  bool is_regular() const { return S_ISREG(facts_.st_mode); }
  uint64_t size() const { return facts_.st_size; }

  [[noreturn]] void refuse(const std::string& why) const {
    raise(KR_ERROR_UNAVAILABLE, path_, " ", why);
  }

  void require(uint64_t offset, uint64_t bytes) const {
    if (offset > size() || bytes > size() - offset) {
      refuse(join("is cut short, at ", size(), " bytes; copy it again"));
    }
  }

  /// Zeroes stand for what lies past the end.
  template <class Record>
  Record read(uint64_t offset) const {
    Record record{};
    if (pread(descriptor_, &record, sizeof(record), static_cast<off_t>(offset)) < 0) {
      refuse("cannot be read: " + std::generic_category().message(errno));
    }
    return record;
  }

 private:
  const std::string& path_;
  int descriptor_;
  struct stat facts_ {};
};

const Elf64_Ehdr& own_header() {
  Dl_info core{};
  dladdr(reinterpret_cast<void*>(&check_elf_file), &core);
  return *static_cast<const Elf64_Ehdr*>(core.dli_fbase);
}

std::string machine_name(uint16_t machine) {
  constexpr std::pair<uint16_t, const char*> names[] = {
      {EM_X86_64, "x86-64"}, {EM_386, "x86"},       {EM_AARCH64, "AArch64"}, {EM_ARM, "Arm"},
      {EM_RISCV, "RISC-V"},  {EM_PPC64, "PowerPC"}, {EM_S390, "s390"},       {EM_MIPS, "MIPS"}};
  for (const auto& [number, name] : names) {
    if (number == machine) {
      return name;
    }
  }
  return join("machine number ", machine);
}

// These three fields lie at the same offsets in every kind of ELF file.
std::string architecture_of(const Elf64_Ehdr& header) {
  const uint8_t order = header.e_ident[EI_DATA];
  const bool swapped = order != own_header().e_ident[EI_DATA];
  return join(header.e_ident[EI_CLASS] == ELFCLASS64 ? "64" : "32", "-bit ",
              order == ELFDATA2LSB ? "" : "big-endian ",
              machine_name(swapped ? __builtin_bswap16(header.e_machine) : header.e_machine));
}

void check_lengths(const File& file, const Elf64_Ehdr& header) {
  file.require(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = file.read<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_LOAD) {
      file.require(segment.p_offset, segment.p_filesz);
    }
  }
  // Linkers put the table of sections last. Some ways of copying set the length first, and leave
  // zeroes where they have yet to write.
  if (header.e_shnum > 1) {
    const uint64_t last = (header.e_shnum - 1) * sizeof(Elf64_Shdr);
    file.require(header.e_shoff, last + sizeof(Elf64_Shdr));
    if (file.read<Elf64_Shdr>(header.e_shoff + last).sh_type == SHT_NULL) {
      file.refuse("is cut short: it ends in zeroes; copy it again");
    }
  }
}

}  // namespace

void check_elf_file(const std::string& path) {
  const File file(path);
  if (!file.is_regular()) {
    file.refuse("is no ELF file, nor a regular file at all");
  }
  const auto header = file.read<Elf64_Ehdr>(0);
  if (std::memcmp(header.e_ident, ELFMAG, std::min<uint64_t>(SELFMAG, file.size())) != 0) {
    file.refuse("is no ELF file: a plugin's library is a Linux shared object");
  }
  file.require(0, sizeof(header));
  if (architecture_of(header) != architecture_of(own_header())) {
    file.refuse(join("is for another architecture: it was built for ", architecture_of(header),
                     ", and this program for ", architecture_of(own_header())));
  }
  if (header.e_type != ET_DYN) {
    file.refuse("is an ELF file, but no shared object; link it with -shared");
  }
  check_lengths(file, header);
}

}  // namespace keyrail::core
