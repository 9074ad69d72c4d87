// JSON that can be freed when memory has run out. The library's own destructor allocates, and so
// would end the process there.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace keyrail::files {

struct ParsedJson {
  /// NULL if the text is not JSON.
  std::shared_ptr<const nlohmann::json> root;
  /// Then: what is wrong, to follow the text's name.
  std::string problem;
};

ParsedJson parse_json(std::string_view source);

}  // namespace keyrail::files
