// The profiler mode. profiler.keyrail.json describes its options.
#include <keyrail/each_tensor.hpp>
#include <keyrail/mode_options.hpp>
#include <keyrail/plugin.hpp>

#include "trace.hpp"

namespace keyrail::profiler {
namespace {

class Profiler : public Mode {
 public:
  explicit Profiler(const ModeOptions& options)
      : level_(level_option(options)),
        by_module_(option(options, "by") == "module"),
        json_(option(options, "format") == "json"),
        file_(option(options, "file"), "profile", "profiler:file", ReportFile::Replace::on_commit),
        table_(option(options, "by")) {
    if (const std::string path = option(options, "trace"); !path.empty()) {
      if (path == option(options, "file")) {
        fail(ErrorKind::value, "the table and the trace cannot both go to ", printable(path));
      }
      trace_.emplace(path);
    }
  }

  Level level() const override { return level_; }
  bool thread_safe() const override { return true; }
  bool allows_in_place() const override { return true; }

  Results handle(Call& call) override {
    const auto follow = [&](const Tensor& tensor) { memory_->follow(tensor); };
    for_each_tensor(call.args(), follow);
    // The first wait keeps out work that was queued earlier.
    call.device().synchronize();
    const Clock::time_point start = Clock::now();
    Results results = call.proceed();
    call.device().synchronize();
    const Clock::duration time = Clock::now() - start;
    for_each_tensor(std::as_const(results), follow);
    record(call, start, {1, time, work_of(call, results)});
    return results;
  }

  // Each report covers all the calls so far.
  void leave() override {
    const std::lock_guard lock(mutex_);
    if (std::exchange(has_news_, false)) {
      const std::vector<DeviceMemory> memory = memory_->by_device();
      file_.write(json_ ? table_.to_json(memory) : table_.to_text(memory));
      file_.commit();
    }
    if (trace_) {
      trace_->flush();
    }
  }

 private:
  void record(const Call& call, Clock::time_point start, const Table::Row& row) {
    const std::lock_guard lock(mutex_);
    const std::string_view module = call.site() != nullptr ? call.site()->module_path : "";
    table_.add(by_module_ ? module : call.op().name(), row);
    has_news_ = true;
    if (trace_) {
      trace_->add_call(call, start, row);
      trace_->add_memory(call.device(), start + row.time, memory_->live_on(call.device()));
    }
  }

  Level level_;
  bool by_module_;
  bool json_;
  ReportFile file_;
  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();

  std::mutex mutex_;
  Table table_;
  std::optional<Trace> trace_;
  bool has_news_ = true;
};

}  // namespace
}  // namespace keyrail::profiler

KEYRAIL_PLUGIN(plugin) { plugin.add_mode<keyrail::profiler::Profiler>("profiler"); }
