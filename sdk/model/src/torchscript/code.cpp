#include "code.hpp"

#include <algorithm>

namespace keyrail::torchscript {
namespace {

constexpr std::string_view folder = "code/";
constexpr std::string_view ending = ".py";

std::string record_of(std::string module) {
  std::ranges::replace(module, '.', '/');
  return text(folder, module, ending);
}

}  // namespace

Definitions definitions_in(const script::Tree& block) {
  Definitions definitions;
  for (const script::Tree& statement : block.children) {
    if (statement.is(script::Syntax::function) || statement.is(script::Syntax::class_definition)) {
      definitions[statement.text] = &statement;
    }
  }
  return definitions;
}

Code::Code(files::ZipArchive archive) : archive_(std::move(archive)) {
  uint64_t total = 0;
  for (const std::string& name : archive_.names()) {
    if (name.starts_with(folder) && name.ends_with(ending)) {
      total += archive_.size_of(name);
      std::string module = name.substr(folder.size(), name.size() - folder.size() - ending.size());
      std::ranges::replace(module, '/', '.');
      modules_.push_back(std::move(module));
    }
  }
  if (total > max_code_size) {
    fail(ErrorKind::format, "the archive's code is over the limit of ", max_code_size, " bytes");
  }
  std::ranges::sort(modules_);
}

const CodeFile* Code::file(const std::string& module) {
  auto found = files_.find(module);
  if (found == files_.end()) {
    const std::string record = record_of(module);
    if (!archive_.contains(record)) {
      return nullptr;
    }
    const script::ParsedSource source =
        script::parse_archive_code(record, std::string(archive_.read(record).text()));
    found = files_.emplace(module, CodeFile{source, definitions_in(source.root())}).first;
  }
  return &found->second;
}

bool Code::has_package(const std::string& module) const {
  const auto below = std::ranges::lower_bound(modules_, module + ".");
  return std::ranges::binary_search(modules_, module) ||
         (below != modules_.end() && below->starts_with(module + "."));
}

}  // namespace keyrail::torchscript
