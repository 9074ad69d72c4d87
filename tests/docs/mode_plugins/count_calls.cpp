#include <keyrail/mode_options.hpp>
#include <keyrail/plugin.hpp>
#include <keyrail/report_file.hpp>

namespace kr = keyrail;

class CountCalls : public kr::Mode {
 public:
  explicit CountCalls(const kr::ModeOptions& options)
      : level_(kr::level_option(options)),
        file_(kr::option(options, "file"), "counts", "count_calls:file") {}

  kr::Level level() const override { return level_; }

  kr::Results handle(kr::Call& call) override {
    ++counts_[call.op().name()];
    return call.proceed();
  }

  void leave() override {
    for (const auto& [name, count] : counts_) {
      file_.write(kr::text(name, ": ", count, "\n"));
    }
  }

 private:
  kr::Level level_;
  kr::ReportFile file_;
  std::map<std::string_view, int64_t> counts_;
};

KEYRAIL_PLUGIN(plugin) { plugin.add_mode<CountCalls>("count_calls"); }
