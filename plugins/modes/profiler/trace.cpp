#include "trace.hpp"

#include <keyrail/call_text.hpp>

#include <unistd.h>

namespace keyrail::profiler {
namespace {

constexpr std::string_view ending = "\n]}\n";
constexpr size_t most_pending = size_t{1} << 20;

double microseconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

}  // namespace

Trace::Trace(const std::string& path)
    : file_(path, "trace", "profiler:trace", ReportFile::Replace::on_commit) {}

void Trace::add_call(const Call& call, Clock::time_point start, const Table::Row& row) {
  Json::Members details = {
      {"call", describe(call)}, {"flops", row.work.flops}, {"bytes", row.work.bytes}};
  if (const kr_site* site = call.site()) {
    details.insert(details.end(),
                   {{"module", site->module_path}, {"file", site->file}, {"line", site->line}});
  }
  add({{"name", call.op().name()},
       {"cat", call.device().name()},
       {"ph", "X"},
       {"dur", microseconds(row.time)},
       {"args", Json::object(details)}},
      start);
}

void Trace::add_memory(Device device, Clock::time_point time, uint64_t live_bytes) {
  add({{"name", text("memory on ", device)},
       {"ph", "C"},
       {"args", Json::object({{"bytes", live_bytes}})}},
      time);
}

void Trace::add(Json::Members event, Clock::time_point time) {
  event.insert(event.end(),
               {{"ts", microseconds(time - origin_)}, {"pid", getpid()}, {"tid", gettid()}});
  pending_ += std::exchange(has_events_, true) ? ",\n" : "\n";
  pending_ += Json::object(event).text();
  if (pending_.size() > most_pending) {
    write_pending(/*ends=*/false);
  }
}

// If it fails, the file is as it was and the events are still pending.
void Trace::write_pending(bool ends) {
  if (has_ending_) {
    file_.take_back(ending.size());
  }
  try {
    file_.write(text(pending_, ends ? ending : ""));
  } catch (const Error&) {
    if (has_ending_) {
      file_.write(ending);
    }
    throw;
  }
  pending_.clear();
  has_ending_ = ends;
}

void Trace::flush() {
  if (!pending_.empty() || !has_ending_) {
    write_pending(/*ends=*/true);
  }
  file_.commit();
}

}  // namespace keyrail::profiler
