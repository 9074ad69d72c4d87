#include "loader/manifest.hpp"

#include "inputs.hpp"
#include "support/scratch_folder.hpp"

#include <keyrail/error.hpp>

namespace keyrail::fuzz {
namespace {

void run(std::string_view input) {
  // A manifest is known by the ending of its name.
  static const ScratchFolder folder;
  static const std::string link = [] {
    std::filesystem::create_symlink(file_of(""), folder / "fuzzed.keyrail.json");
    return folder / "fuzzed.keyrail.json";
  }();
  file_of(input);
  const core::Manifest manifest = core::read_manifest(link);
  if (!manifest.fault.empty()) {
    fail(ErrorKind::format, manifest.fault);
  }
  if (manifest.name.empty() || !manifest.library.starts_with('/')) {
    report_finding("a valid manifest lacks its name or its library");
  }
}

Strings seeds() { return contents_in("plugins", core::manifest_suffix); }

}  // namespace

const Target manifest_target = {
    "manifest", Shape::json, run, seeds,
    "manifest_version name version abi library description provides requires priority options "
    "host_device devices kernels operators modes types keys choices default $schema \\u0000 "
    "\\ud800 [ ] ][ 1e999 1.0"};

}  // namespace keyrail::fuzz
