// The logging mode. logging.keyrail.json describes its options.
#include <keyrail/plugin.hpp>

#include "log_file.hpp"
#include "log_line.hpp"

#include <fnmatch.h>
#include <algorithm>

namespace keyrail::logging {
namespace {

std::string option(const ModeOptions& options, std::string_view name) {
  const auto found = options.find(name);
  return found == options.end() ? "" : found->second;
}

// "conv|linear" gives "*conv*" and "*linear*".
std::vector<std::string> patterns_in(std::string_view filter) {
  std::vector<std::string> patterns;
  for (size_t start = 0; start < filter.size();) {
    const size_t end = std::min(filter.find('|', start), filter.size());
    if (end > start) {
      patterns.push_back(text("*", filter.substr(start, end - start), "*"));
    }
    start = end + 1;
  }
  return patterns;
}

class Logging : public Mode {
 public:
  explicit Logging(const ModeOptions& options)
      : level_(option(options, "level") == "function" ? Level::function : Level::dispatch),
        json_(option(options, "format") == "json"),
        patterns_(patterns_in(option(options, "filter"))),
        file_(option(options, "file")) {}

  Level level() const override { return level_; }
  bool thread_safe() const override { return true; }
  bool allows_in_place() const override { return true; }

  Results handle(Call& call) override {
    if (!passes_filter(call.op())) {
      return call.proceed();
    }
    return json_ ? log(call, JsonLine(call)) : log(call, TextLine(call));
  }

 private:
  bool passes_filter(Operator op) const {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), op.raw()->name, 0) == 0;
    };
    return patterns_.empty() || std::any_of(patterns_.begin(), patterns_.end(), matches);
  }

  template <class Line>
  Results log(const Call& call, const Line& line) const {
    Results results = proceed_logging_failure(call, line);
    file_.write_line(line.finish(results));
    return results;
  }

  template <class Line>
  Results proceed_logging_failure(const Call& call, const Line& line) const {
    try {
      return call.proceed();
    } catch (const Error& error) {
      file_.write_line(line.finish(error));
      throw;
    }
  }

  Level level_;
  bool json_;
  std::vector<std::string> patterns_;
  LogFile file_;
};

}  // namespace
}  // namespace keyrail::logging

KEYRAIL_PLUGIN(plugin) { plugin.add_mode<keyrail::logging::Logging>("logging"); }
