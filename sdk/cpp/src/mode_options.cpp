#include <keyrail/mode_options.hpp>

#include <fnmatch.h>
#include <algorithm>
#include <charconv>
#include <cmath>

namespace keyrail {

std::string option(const ModeOptions& options, std::string_view name) {
  const auto found = options.find(name);
  return found == options.end() ? "" : found->second;
}

std::optional<double> amount_option(const ModeOptions& options, std::string_view name) {
  if (!options.contains(name)) {
    return std::nullopt;
  }
  const std::string digits = option(options, name);
  const char* last = digits.data() + digits.size();
  double amount = 0;
  const auto [end, error] = std::from_chars(digits.data(), last, amount);
  if (error != std::errc() || end != last || !std::isfinite(amount) || amount < 0) {
    fail(ErrorKind::value, "the option \"", name,
         "\" takes a number from 0 up, such as 1e-3, not \"", printable(digits), "\"");
  }
  return amount;
}

Level level_option(const ModeOptions& options) {
  return option(options, "level") == "function" ? Level::function : Level::dispatch;
}

OperatorPatterns::OperatorPatterns(std::string_view patterns) {
  for (size_t start = 0; start < patterns.size();) {
    const size_t end = std::min(patterns.find('|', start), patterns.size());
    if (end > start) {
      patterns_.push_back(text("*", patterns.substr(start, end - start), "*"));
    }
    start = end + 1;
  }
}

bool OperatorPatterns::match(Operator op) const {
  return std::any_of(patterns_.begin(), patterns_.end(), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), op.raw()->name, 0) == 0;
  });
}

}  // namespace keyrail
