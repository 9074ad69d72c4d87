#include "run/worker.hpp"

#include "cases/case.hpp"
#include "device/checks.hpp"
#include "trial/comparison.hpp"
#include "trial/trial.hpp"

namespace keyrail::conform {
namespace {

using Kind = Verdict::Kind;

// The host then does not take the dtype at all, and more attempts would only cost time.
constexpr int barren_limit = 4;

std::string first_line(const std::string& lines) { return lines.substr(0, lines.find('\n')); }

}  // namespace

Worker::Worker(const Options& options, const Plan& plan)
    : options_(options), plan_(plan), device_(plan.device) {
  // Odd arguments draw warnings by the thousand.
  api().set_warning_handler([](void*, const char*) {}, nullptr);
}

Verdict Worker::run(const Step& step, const std::function<void(const std::string&)>& announce) {
  try {
    if (plan_.subjects[step.subject].is_kernel()) {
      return run_case(step, announce);
    }
    const DeviceCheck& check = device_checks()[step.number];
    announce(check.promise);
    if (const std::string_view obstacle = obstacle_to(check, device_); !obstacle.empty()) {
      return {Kind::skipped, text(obstacle)};
    }
    Random random(options_.seed, step.name);
    check.run(device_, random);
    return {};
  } catch (const Error& error) {
    return {Kind::failed, error.what()};
  }
}

Verdict Worker::run_case(const Step& step,
                         const std::function<void(const std::string&)>& announce) {
  if (previous_ == nullptr || previous_->subject != step.subject ||
      previous_->dtype != step.dtype || step.number == timed_case) {
    barren_ = 0;
  }
  previous_ = &step;
  if (barren_ >= barren_limit) {
    return objection_;
  }

  const Subject& kernel = plan_.subjects[step.subject];
  const Operator op(kernel.name);
  Random random(options_.seed, step.name);
  std::optional<Case> made;
  try {
    made = make_case(op, step.dtype, variation_of(step.number), random);
  } catch (const Error& error) {
    barren_ += barren_ >= 0 ? 1 : 0;
    return objection_ = {Kind::no_case,
                         text(plan_.host, " refused each call: ", first_line(error.message()))};
  }
  barren_ = -1;
  if (op.is(KR_OP_RANDOM) && made->expected &&
      !difference(*made, run_reference(op, made->args)).empty()) {
    return {Kind::no_case, text("its results on ", plan_.host, " do not follow from the seed")};
  }
  announce(call_of(*made));
  return try_case(*made, device_, kernel.plugin, random);
}

}  // namespace keyrail::conform
