// The logging mode. logging.keyrail.json describes its options.
#include <keyrail/mode_options.hpp>
#include <keyrail/plugin.hpp>
#include <keyrail/report_file.hpp>

#include "log_line.hpp"

namespace keyrail::logging {
namespace {

class Logging : public Mode {
 public:
  explicit Logging(const ModeOptions& options)
      : level_(level_option(options)),
        json_(option(options, "format") == "json"),
        filter_(option(options, "filter")),
        file_(option(options, "file"), "log", "logging:file") {}

  Level level() const override { return level_; }
  bool thread_safe() const override { return true; }
  bool allows_in_place() const override { return true; }

  Results handle(Call& call) override {
    if (!filter_.empty() && !filter_.match(call.op())) {
      return call.proceed();
    }
    return json_ ? log(call, JsonLine(call)) : log(call, TextLine(call));
  }

 private:
  template <class Line>
  Results log(const Call& call, const Line& line) const {
    Results results = proceed_logging_failure(call, line);
    file_.write(line.finish(results) + "\n");
    return results;
  }

  template <class Line>
  Results proceed_logging_failure(const Call& call, const Line& line) const {
    try {
      return call.proceed();
    } catch (const Error& error) {
      file_.write(line.finish(error) + "\n");
      throw;
    }
  }

  Level level_;
  bool json_;
  OperatorPatterns filter_;
  ReportFile file_;
};

}  // namespace
}  // namespace keyrail::logging

KEYRAIL_PLUGIN(plugin) { plugin.add_mode<keyrail::logging::Logging>("logging"); }
