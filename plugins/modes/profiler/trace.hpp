#pragma once

#include <keyrail/detail/json_writer.hpp>
#include <keyrail/report_file.hpp>

#include "table.hpp"

namespace keyrail::profiler {

using Clock = std::chrono::steady_clock;

/// A file in Chrome's Trace Event format. It is whole after `flush`, and the first of those
/// puts it in place.
class Trace {
 public:
  explicit Trace(const std::string& path);

  void add_call(const Call& call, Clock::time_point start, const Table::Row& row);
  void add_memory(Device device, Clock::time_point time, uint64_t live_bytes);
  void flush();

 private:
  void add(Json::Members event, Clock::time_point time);
  void write_pending(bool ends);

  ReportFile file_;
  Clock::time_point origin_ = Clock::now();
  std::string pending_ = "{\"traceEvents\": [";
  bool has_events_ = false;
  bool has_ending_ = false;
};

}  // namespace keyrail::profiler
