#include "loader/manifest.hpp"

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "failure.hpp"
#include "loader/located_json.hpp"
#include "loader/search_path.hpp"
#include "manifest_schema.hpp"
#include "split.hpp"

namespace keyrail::core {
namespace {

using nlohmann::json;
using Adapter = valijson::adapters::NlohmannJsonAdapter;

// Made once, and used under the registry's lock. The validator keeps the compiled patterns.
struct Checker {
  Checker() { valijson::SchemaParser().populateSchema(Adapter(source), schema); }

  json source = json::parse(manifest_schema);
  valijson::Schema schema;
  valijson::Validator validator;
};

Checker& checker() {
  static auto* const only = new Checker();
  return *only;
}

[[noreturn]] void refuse(const LocatedJson& file, const std::string& place, std::string_view why) {
  // "[provides][devices][0]" reads better as "provides.devices.0".
  std::string name;
  for (const char c : place) {
    name += c == ']' ? "" : std::string(1, c == '[' ? '.' : c);
  }
  throw FileFault(join("line ", file.line_of(place), ": ",
                       name.empty() ? "" : join("\"", name.substr(1), "\": "), why));
}

// Quotes the value at fault, and what the schema says would be right.
std::string explain(const json& schema, const json& manifest,
                    const valijson::ValidationResults::Error& error) {
  const json* rule = &schema;
  const json* value = &manifest;
  for (size_t i = 1; i < error.context.size(); ++i) {
    const std::string key = error.context[i].substr(1, error.context[i].size() - 2);
    value = value->is_array() ? &value->at(std::stoul(key)) : &value->at(key);
    if (rule->contains("properties") && rule->at("properties").contains(key)) {
      rule = &rule->at("properties").at(key);
    }
  }
  if (rule == &schema || error.description.starts_with("Missing")) {
    return manifest.is_object() ? error.description : "a manifest is an object, in { and }";
  }
  // A value of the right form that is too long, or a list with a name twice.
  for (const char* cause : {"no more than", "uniqueness"}) {
    if (error.description.find(cause) != std::string::npos) {
      return error.description;
    }
  }
  constexpr size_t longest = 60;
  std::string given = value->dump(-1, ' ', true);
  given = given.size() > longest ? given.substr(0, longest) + "..." : given;
  return join("cannot be ", given, "; expected ", rule->value("description", ""));
}

void validate(const LocatedJson& file) {
  valijson::ValidationResults results;
  if (checker().validator.validate(checker().schema, Adapter(file.root), &results)) {
    return;
  }
  // The first error is the innermost. The rest say that what holds it failed too.
  valijson::ValidationResults::Error error;
  results.popError(error);
  std::string place;
  for (size_t i = 1; i < error.context.size(); ++i) {
    place += error.context[i];
  }
  refuse(file, place, explain(checker().source, file.root, error));
}

std::vector<std::string> strings_at(const json& object, const char* key) {
  std::vector<std::string> strings;
  if (object.contains(key)) {
    for (const json& item : object.at(key)) {
      if (item.is_string()) {
        strings.push_back(item);
      }
    }
  }
  return strings;
}

// Takes nothing on trust, so that even a broken manifest is blamed for what it meant to provide.
void read_claims(const json& root, Manifest& manifest) {
  if (root.contains("provides")) {
    for (size_t i = 0; i < provision_keys.size(); ++i) {
      manifest.provides[i] = strings_at(root.at("provides"), provision_keys[i]);
    }
  }
  for (const std::string& device : strings_at(root, "host_device")) {
    manifest.host_device = device;
  }
}

// Keys that start with "$" are editors' and vendors', and never Keyrail's.
void note_unknown(const std::string& prefix, const std::string& key, Manifest& manifest) {
  if (!key.starts_with('$')) {
    manifest.unknown_keys.push_back(prefix + key);
  }
}

void note_unknown_keys(const json& object, const json& rule, const std::string& prefix,
                       Manifest& manifest) {
  for (const auto& member : object.items()) {
    if (!rule.at("properties").contains(member.key())) {
      note_unknown(prefix, member.key(), manifest);
    }
  }
}

void read_options_of(const std::string& mode, const LocatedJson& file, Manifest& manifest) {
  const json& rule = checker().source.at(
      "/properties/options/additionalProperties/additionalProperties"_json_pointer);
  const std::string prefix = join("options.", mode, ".");
  for (const auto& option : file.root.at("options").at(mode).items()) {
    const json& facts = option.value();
    if (!facts.is_object() || option.key().starts_with('$')) {
      note_unknown(prefix, option.key(), manifest);
      continue;
    }
    note_unknown_keys(facts, rule, join(prefix, option.key(), "."), manifest);
    OptionSpec spec{option.key(), strings_at(facts, "choices"), std::nullopt,
                    facts.value("description", "")};
    if (facts.contains("default")) {
      spec.default_value = facts.at("default").get<std::string>();
      if (!spec.choices.empty() && !contains(spec.choices, *spec.default_value)) {
        refuse(file, join("[options][", mode, "][", spec.name, "][default]"),
               join("is not among the choices: ", spec.choices));
      }
    }
    manifest.options[mode].push_back(std::move(spec));
  }
}

void read_options(const LocatedJson& file, Manifest& manifest) {
  const json owners = file.root.value("options", json::object());
  for (const auto& owner : owners.items()) {
    // A later Keyrail may give options to more than modes.
    if (owner.value().is_object() && contains(manifest.provides[KR_PROVIDES_MODES], owner.key())) {
      read_options_of(owner.key(), file, manifest);
    } else {
      note_unknown("options.", owner.key(), manifest);
    }
  }
}

void read_valid(const LocatedJson& file, Manifest& manifest) {
  const json& root = file.root;
  if (!manifest.host_device.empty() &&
      !contains(manifest.provides[KR_PROVIDES_DEVICES], manifest.host_device)) {
    refuse(file, "[host_device]", "this device is not in provides.devices");
  }
  const json& schema = checker().source;
  note_unknown_keys(root, schema, "", manifest);
  note_unknown_keys(root.at("provides"), schema.at("properties").at("provides"), "provides.",
                    manifest);
  read_options(file, manifest);

  const std::vector<std::string> abi = split(root.at("abi").get<std::string>(), '.');
  // Beside the file itself, so that a link to a manifest is enough to install a plugin.
  const std::string file_path = identity_of(manifest.path);
  const std::string folder = file_path.substr(0, file_path.rfind('/') + 1);
  const std::string library = root.at("library");
  manifest.name = root.at("name");
  manifest.version = root.at("version");
  manifest.description = root.value("description", "");
  manifest.library = library.starts_with('/') ? library : folder + library;
  manifest.abi_major = std::stoul(abi.at(0));
  manifest.abi_minor = std::stoul(abi.at(1));
  manifest.priority = root.value("priority", 0);
  manifest.requirements = strings_at(root, "requires");
}

}  // namespace

Manifest read_manifest(const std::string& path) {
  Manifest manifest;
  manifest.path = path;
  manifest.name = path.substr(path.rfind('/') + 1);
  manifest.name.resize(manifest.name.size() - manifest_suffix.size());
  try {
    const LocatedJson file = read_json(path);
    read_claims(file.root, manifest);
    validate(file);
    read_valid(file, manifest);
  } catch (const std::exception& error) {
    manifest.fault = error.what();
  }
  return manifest;
}

}  // namespace keyrail::core
