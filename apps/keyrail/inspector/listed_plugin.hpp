// One plugin: finding it by what the user typed, and the words and JSON that every listing shares.
#pragma once

#include <keyrail/detail/json_writer.hpp>
#include <keyrail/inspect.hpp>

namespace keyrail::cli {

/// Adds the file's folder to the search, ahead of the others, unless it is found as things are.
ManifestInfo plugin_at(const std::string& path);
/// The best of that name, or the one at that path if it has a slash or ends in ".json".
ManifestInfo plugin_called(const std::string& name_or_path);

Json::Members members_of(const ManifestInfo& plugin);
Json claims_as_json(const ManifestInfo& plugin);
/// "device cuda: wins; outranks ...".
std::string describe(const Claim& claim);

/// What to do about a plugin that is not in service, or nothing.
std::string advice_for(const ManifestInfo& plugin);

}  // namespace keyrail::cli
