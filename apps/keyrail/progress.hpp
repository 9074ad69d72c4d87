#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace keyrail::cli {

using Clock = std::chrono::steady_clock;

/// A bar on the terminal, which appears only once the work has taken a while.
class Progress {
 public:
  Progress();

  /// False where there is no terminal, so that callers can save themselves the reports.
  bool enabled() const { return enabled_; }
  /// Erases the bar when `done` reaches `total`.
  void update(std::string_view activity, uint64_t done, uint64_t total);

 private:
  bool enabled_;
  Clock::time_point start_;
  Clock::time_point next_draw_;
};

}  // namespace keyrail::cli
