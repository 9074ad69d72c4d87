// The source files under an archive's `code/`. Each is inflated and parsed when it is first needed.
#pragma once

#include "files/zip_archive.hpp"
#include "script/syntax/parser.hpp"

namespace keyrail::torchscript {

/// The most bytes of code in an archive.
inline constexpr size_t max_code_size = size_t{64} << 20;

using Definitions = std::map<std::string_view, const script::Tree*, std::less<>>;

/// The classes and functions in a block, by name.
Definitions definitions_in(const script::Tree& block);

struct CodeFile {
  script::ParsedSource source;
  Definitions definitions;
};

class Code {
 public:
  explicit Code(files::ZipArchive archive);

  /// Each of these takes a Python module's name: "__torch__.torch.nn.functional".
  /// NULL if there is none. The file lives as long as this.
  const CodeFile* file(const std::string& module);
  /// Whether it has a file, or a module below it has.
  bool has_package(const std::string& module) const;

  const std::vector<std::string>& modules() const { return modules_; }

 private:
  files::ZipArchive archive_;
  /// Sorted.
  std::vector<std::string> modules_;
  std::map<std::string, CodeFile> files_;
};

}  // namespace keyrail::torchscript
