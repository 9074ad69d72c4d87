#include "environment.hpp"

#include <keyrail/api.hpp>

#include <algorithm>

namespace keyrail::cli {

std::vector<std::string> items_in(const char* variable, char separator) {
  const char* setting = api().setting(variable);
  std::vector<std::string> items;
  for (std::string_view rest = setting != nullptr ? setting : ""; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(separator));
    if (const size_t start = item.find_first_not_of(" \t"); start != std::string_view::npos) {
      items.emplace_back(item.substr(start, item.find_last_not_of(" \t") + 1 - start));
    }
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
  }
  return items;
}

std::vector<std::string> modes_in_environment() {
  std::vector<std::string> names;
  for (const std::string& item : items_in("KEYRAIL_MODES", ',')) {
    const bool is_option = item.find('=') < item.find(':');
    if (!is_option || names.empty()) {
      const std::string name = item.substr(0, item.find(':'));
      names.push_back(name.substr(0, name.find_last_not_of(" \t") + 1));
    }
  }
  return names;
}

}  // namespace keyrail::cli
