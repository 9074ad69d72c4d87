#include "wording.hpp"

#include <keyrail/inspect.hpp>

#include <cstdio>

namespace keyrail::cli {

std::string readable_time(double ms) {
  const bool in_microseconds = ms < 1;
  const double value = in_microseconds ? ms * 1000 : ms;
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.*f", value < 100 ? 2 : 0, value);
  return text(digits.data(), in_microseconds ? " µs" : " ms");
}

std::string readable_size(uint64_t bytes) {
  constexpr std::array units = {" B", " KiB", " MiB", " GiB"};
  size_t unit = 0;
  for (; bytes >= 10 * 1024 && unit + 1 < units.size(); ++unit) {
    bytes = bytes / 1024 + (bytes % 1024) / 512;
  }
  return bytes == 0 ? "-" : text(bytes, units[unit]);
}

std::string counted(size_t count, std::string_view noun) {
  return text(count, " ", noun, count == 1 ? "" : "s");
}

std::string readable_dtypes(kr_dtype_set dtypes) {
  constexpr std::pair<kr_dtype_set, const char*> families[] = {{KR_ALL_DTYPES, "all"},
                                                               {KR_REAL_DTYPES, "real"},
                                                               {integer_dtypes, "integer"},
                                                               {floating_dtypes, "floating"},
                                                               {KR_COMPLEX_DTYPES, "complex"}};
  std::vector<std::string> names;
  for (const auto& [family, name] : families) {
    if ((dtypes & family) == family) {
      names.emplace_back(name);
      dtypes &= ~family;
    }
  }
  for (const DType dtype : dtypes_in(dtypes)) {
    names.emplace_back(name_of(dtype));
  }
  return text(names);
}

Json dtypes_as_json(kr_dtype_set set) {
  const std::vector<DType> dtypes = dtypes_in(set);
  std::vector<Json> names;
  names.reserve(dtypes.size());
  for (const DType dtype : dtypes) {
    names.emplace_back(name_of(dtype));
  }
  return Json::array(names);
}

Json texts_as_json(const std::vector<std::string>& texts) {
  return Json::array(std::vector<Json>(texts.begin(), texts.end()));
}

}  // namespace keyrail::cli
