// Runs cases, in the process that may crash.
#pragma once

#include "run/plan.hpp"

#include <keyrail/device.hpp>

#include <functional>

namespace keyrail::conform {

class Worker {
 public:
  /// Starts the device.
  Worker(const Options& options, const Plan& plan);

  /// Calls `announce` with the step's description, just before the device is first used for it.
  Verdict run(const Step& step, const std::function<void(const std::string&)>& announce);

 private:
  Verdict run_case(const Step& step, const std::function<void(const std::string&)>& announce);

  const Options& options_;
  const Plan& plan_;
  Device device_;
  /// How many cases of the current kernel and dtype could not be made, while none could.
  int barren_ = 0;
  const Step* previous_ = nullptr;
  Verdict objection_;
};

}  // namespace keyrail::conform
