#include "inspection/plugins.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "inspection/routes.hpp"
#include "loader/catalog.hpp"
#include "loader/search_path.hpp"

namespace keyrail::core {
namespace {

// Holds the lists that one C struct points to.
class Lists {
 public:
  template <class Items, class Text = std::identity>
  kr_texts texts(const Items& items, Text text_of = {}) {
    std::vector<const char*>& list = texts_.emplace_back();
    list.reserve(items.size());
    for (const auto& item : items) {
      list.push_back(std::invoke(text_of, item).data());
    }
    return {list.data(), list.size()};
  }

 private:
  std::deque<std::vector<const char*>> texts_;
};

template <class Item>
std::vector<const Item*> addresses_of(const std::vector<Item>& items) {
  std::vector<const Item*> addresses(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    addresses[i] = &items[i];
  }
  return addresses;
}

struct Listed {
  Manifest manifest;
  Standing standing;
  bool active;
};

std::vector<Listed> list_plugins() {
  const RegistryLock lock;
  const Ranking ranked = catalog().plugins();
  std::vector<Standing> standings = standings_of(ranked);
  std::vector<Listed> listing;
  listing.reserve(ranked.size());
  for (size_t i = 0; i < ranked.size(); ++i) {
    listing.push_back({ranked[i]->manifest, std::move(standings[i]), ranked[i]->active()});
  }
  return listing;
}

kr_plugin_info info_of(const Listed& listed) {
  const Manifest& manifest = listed.manifest;
  return {.struct_size = sizeof(kr_plugin_info),
          .status = listed.standing.status,
          .name = manifest.name.c_str(),
          .version = manifest.version.c_str(),
          .description = manifest.description.c_str(),
          .reason = listed.standing.reason.c_str(),
          .manifest_path = manifest.path.c_str(),
          .library_path = manifest.library.c_str(),
          .priority = manifest.priority,
          .loaded = listed.active ? 1U : 0U};
}

std::vector<kr_option_info> options_of(const Manifest& manifest, Lists& lists) {
  std::vector<kr_option_info> options;
  for (const auto& [mode, specs] : manifest.options) {
    for (const OptionSpec& spec : specs) {
      options.push_back(
          {sizeof(kr_option_info), 0, mode.c_str(), spec.name.c_str(), spec.description.c_str(),
           spec.default_value ? spec.default_value->c_str() : nullptr, lists.texts(spec.choices)});
    }
  }
  return options;
}

void show_manifest(const Listed& listed, kr_manifest_visitor visit, void* user) {
  const Manifest& manifest = listed.manifest;
  Lists lists;
  std::vector<kr_claim> claims;
  claims.reserve(listed.standing.claims.size());
  for (const Claim& claim : listed.standing.claims) {
    claims.push_back({sizeof(kr_claim), claim.what, claim.name.c_str(), claim.wins ? 1U : 0U, 0,
                      claim.reason.c_str()});
  }
  const std::vector<kr_option_info> options = options_of(manifest, lists);
  const std::vector<const kr_claim*> claim_list = addresses_of(claims);
  const std::vector<const kr_option_info*> option_list = addresses_of(options);
  const kr_plugin_info plugin = info_of(listed);
  const kr_manifest_info info{.struct_size = sizeof(kr_manifest_info),
                              .abi_major = static_cast<uint16_t>(manifest.abi_major),
                              .abi_minor = static_cast<uint16_t>(manifest.abi_minor),
                              .plugin = &plugin,
                              .host_device = manifest.host_device.c_str(),
                              .requirements = lists.texts(manifest.requirements),
                              .claims = claim_list.data(),
                              .claim_count = claim_list.size(),
                              .options = option_list.data(),
                              .option_count = option_list.size(),
                              .unknown_keys = lists.texts(manifest.unknown_keys)};
  visit(user, &info);
}

}  // namespace

void show_folders(kr_folder_visitor visit, void* user) {
  const std::vector<std::string> folders = [] {
    const RegistryLock lock;
    return search_folders();
  }();
  for (const std::string& path : folders) {
    FolderListing listing = list_manifests(path);
    struct stat facts {};
    const bool exists = lstat(path.c_str(), &facts) == 0;
    if (exists && listing.fault.empty() && access(path.c_str(), F_OK) != 0) {
      listing.fault = "it is a link to nothing";
    }
    const kr_folder_info info{sizeof(kr_folder_info), exists ? 1U : 0U, path.c_str(),
                              listing.fault.c_str(), listing.manifests.size()};
    visit(user, &info);
  }
}

void show_plugins(kr_plugin_visitor visit, void* user) {
  for (const Listed& listed : list_plugins()) {
    const kr_plugin_info info = info_of(listed);
    visit(user, &info);
  }
}

void show_manifests(kr_manifest_visitor visit, void* user) {
  for (const Listed& listed : list_plugins()) {
    show_manifest(listed, visit, user);
  }
}

void show_trial(const char* manifest, kr_trial_visitor visit, void* user) {
  const Trial trial = [&] {
    const RegistryLock lock;
    return catalog().try_plugin(manifest);
  }();
  const Contribution& made = *trial.contribution;
  std::vector<kr_device> devices;
  devices.reserve(made.backends.size());
  for (const Backend& backend : made.backends) {
    devices.push_back({backend.number, 0});
  }
  std::vector<kr_kernel_info> kernels;
  for (const Kernel& kernel : made.kernels) {
    if (kernel.checked_against != nullptr) {
      kernels.push_back(info_of(kernel, *kernel.checked_against));
    }
  }
  const std::vector<const kr_kernel_info*> kernel_list = addresses_of(kernels);
  Lists lists;
  const kr_trial shown{
      .struct_size = sizeof(kr_trial),
      .abi_major = made.library.entry.abi_major,
      .abi_minor = made.library.entry.abi_minor,
      .failure = trial.failure.c_str(),
      .mismatches = lists.texts(trial.mismatches),
      .devices = devices.data(),
      .device_count = devices.size(),
      .kernels = kernel_list.data(),
      .kernel_count = kernel_list.size(),
      .operators = lists.texts(made.operators, [](const auto& entry) { return entry.first; }),
      .modes = lists.texts(made.modes, &ModeFactory::name),
      .types = lists.texts(made.types, &Type::name),
      .keys = lists.texts(made.keys, &Key::name)};
  visit(user, &shown);
}

}  // namespace keyrail::core
