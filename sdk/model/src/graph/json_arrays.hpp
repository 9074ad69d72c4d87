#pragma once

#include <keyrail/detail/json_writer.hpp>

#include <functional>

namespace keyrail::model {

template <class Items, class Convert = std::identity>
Json array_of(Items&& items, Convert convert = {}) {
  std::vector<Json> converted;
  converted.reserve(items.size());
  for (const auto& item : items) {
    converted.emplace_back(convert(item));
  }
  return Json::array(converted);
}

}  // namespace keyrail::model
