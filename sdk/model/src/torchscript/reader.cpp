#include "reader.hpp"

#include "files/torch_save.hpp"
#include "hosting/script_model.hpp"
#include "needs.hpp"
#include "objects.hpp"

#include <algorithm>
#include <charconv>

namespace keyrail::torchscript {
namespace {

using files::PickleHeap;
using files::PickleObject;
using files::ZipArchive;

constexpr int64_t newest_version = 10;

int64_t version_of(const ZipArchive& archive) {
  const files::Bytes record =
      archive.read(archive.contains(".data/version") ? ".data/version" : "version");
  const std::string_view digits = record.text();
  int64_t version = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), version);
  if (version < 1 || version > newest_version) {
    fail(ErrorKind::unsupported, "the archive's version is \"",
         printable(digits.substr(0, std::min<size_t>(digits.find('\n'), 20))),
         "\", and Keyrail reads 1 to ", newest_version);
  }
  return version;
}

// `name` is "data" for data.pkl, whose storages are under data/.
const PickleObject& read_record(const ZipArchive& archive, std::string_view name,
                                PickleHeap& heap) {
  const auto storage = [&](std::string_view key) { return archive.storage(text(name, "/", key)); };
  return read_script_pickle(archive.read(text(name, ".pkl")).text(), storage, heap);
}

std::vector<std::string> public_methods(const ArchivedClass& archived) {
  std::vector<std::string> names = archived.method_names;
  std::erase_if(names, [&](const std::string& name) {
    return name == "__setstate__" || name == "__init__" ||
           std::ranges::count(archived.pre_hooks, name) + std::ranges::count(archived.hooks, name) >
               0;
  });
  return names;
}

model::ScriptParts read_parts(const ZipArchive& archive, const std::shared_ptr<ArchiveHost>& host,
                              const PickleObject& module, const model::Settings& settings) {
  script::Compiler compiler(host);
  const std::shared_ptr<script::Program> program = compiler.program();
  script::Machine on_host(program, {.device = Device(),
                                    .scope = settings.scope,
                                    .allow_unsupported = settings.allow_unsupported,
                                    .progress = {}});
  model::ScriptParts parts;
  parts.bundle.program = program;
  parts.bundle.root = read_module(module, *host, compiler, on_host, settings.progress);
  if (const script::Procedure* forward = compiler.call(parts.bundle.root.record().definition)) {
    parts.bundle.entries.push_back({"forward", forward});
  }
  parts.bundle.extra_files.merge(files::read_extra_files(archive));
  parts.lazy_methods = [host, program](const script::Class& definition) {
    const std::lock_guard lock(program->mutex());
    return public_methods(host->read_class(definition.name));
  };
  return parts;
}

}  // namespace

std::unique_ptr<kr_model> load(const ZipArchive& archive, const model::Settings& settings) {
  files::require_little_endian(archive);
  const auto host = std::make_shared<ArchiveHost>(archive, version_of(archive));
  PickleHeap constants;
  PickleHeap data;
  const PickleObject& constant_tuple = read_record(archive, "constants", constants);
  const PickleObject& module = read_record(archive, "data", data);
  const std::array<const PickleHeap*, 2> pickles = {&constants, &data};
  if (holds_foreign_objects(constants) || holds_foreign_objects(data)) {
    fail(ErrorKind::unsupported,
         "the model needs what Keyrail lacks:", describe_needs(host->code(), pickles));
  }
  host->set_constants(read_constants(constant_tuple));
  try {
    return make_script_model(read_parts(archive, host, module, settings), settings);
  } catch (const Error& error) {
    // Compiling stops at the first call whose result has no known type, and misses what follows.
    const std::string needs =
        error.kind() == ErrorKind::unsupported ? describe_needs(host->code(), pickles) : "";
    if (needs.empty()) {
      throw;
    }
    fail(error.kind(), error.what(), "\nIn all, the model's code needs what Keyrail lacks:", needs);
  }
}

}  // namespace keyrail::torchscript
