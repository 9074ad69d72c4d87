#include "run/supervisor.hpp"

#include "run/worker.hpp"

#include <chrono>
#include <map>
#include <utility>

namespace keyrail::conform {
namespace {

using Kind = Verdict::Kind;
using Ending = cli::ChildOutcome::Ending;
using Clock = std::chrono::steady_clock;

// A kernel that always hangs would otherwise take hours.
constexpr int most_hangs = 3;

std::string with_output(const cli::ChildOutcome& outcome) {
  const std::string output = outcome.output.substr(0, outcome.output.find_last_not_of('\n') + 1);
  return text("it ", outcome.ending == Ending::threw ? "threw: " : "", outcome.cause,
              output.empty() ? "" : ", after this output:\n", output);
}

void work(const Options& options, const Plan& plan, size_t first, const cli::Send& send) {
  Worker worker(options, plan);
  send({"ready"});
  for (size_t i = first; i < plan.steps.size(); ++i) {
    const Verdict verdict = worker.run(plan.steps[i], [&](const std::string& about) {
      send({"about", about});
    });
    send({"verdict", text(static_cast<int>(verdict.kind)), verdict.detail,
          text(verdict.device_seconds), text(verdict.host_seconds), text(verdict.bytes)});
    // A kernel that went wrong may have harmed the heap, or left the device unusable.
    if (verdict.kind == Kind::failed) {
      return;
    }
  }
}

class Supervisor {
 public:
  Supervisor(const Options& options, Plan& plan, const std::function<void(size_t)>& finished)
      : options_(options), plan_(plan), finished_(finished) {}

  void run() {
    while (next_ < plan_.steps.size()) {
      if (hangs_[plan_.steps[next_].subject] >= most_hangs) {
        conclude({Kind::skipped, text("it had hung ", most_hangs, " times")});
      } else {
        run_child();
      }
    }
  }

 private:
  void run_child() {
    is_ready_ = false;
    const cli::ChildOutcome outcome =
        cli::run_in_child([&](const cli::Send& send) { work(options_, plan_, next_, send); },
                          [&](const cli::Record& record) { receive(record); },
                          static_cast<double>(options_.timeout_seconds));
    if (!is_ready_) {
      fail_to_start(outcome);
    }
    if (outcome.ending == Ending::returned || !is_busy_) {
      return;
    }
    const Step& step = plan_.steps[next_];
    hangs_[step.subject] += outcome.ending == Ending::timed_out ? 1 : 0;
    const std::string culprit = step.description.empty() ? "while the host made the case, " : "";
    conclude({Kind::failed, culprit + with_output(outcome)});
  }

  void receive(const cli::Record& record) {
    if (record.at(0) == "ready") {
      is_ready_ = is_busy_ = true;
      start_ = Clock::now();
    } else if (record.at(0) == "about") {
      plan_.steps.at(next_).description = record.at(1);
    } else {
      const auto kind = static_cast<Kind>(std::stoi(record.at(1)));
      conclude({kind, record.at(2), std::stod(record.at(3)), std::stod(record.at(4)),
                std::stod(record.at(5))});
      is_busy_ = kind != Kind::failed && next_ < plan_.steps.size();
    }
  }

  void conclude(Verdict verdict) {
    Step& step = plan_.steps.at(next_);
    step.verdict = std::move(verdict);
    const Clock::time_point now = Clock::now();
    step.seconds = std::chrono::duration<double>(now - std::exchange(start_, now)).count();
    finished_(next_++);
  }

  const Options& options_;
  Plan& plan_;
  const std::function<void(size_t)>& finished_;
  size_t next_ = 0;
  /// By subject.
  std::map<size_t, int> hangs_;
  bool is_ready_ = false;
  /// Whether the child has gone on to the next step.
  bool is_busy_ = false;
  Clock::time_point start_;
};

}  // namespace

void run_plan(const Options& options, Plan& plan, const std::function<void(size_t)>& finished) {
  Supervisor(options, plan, finished).run();
}

void fail_to_start(const cli::ChildOutcome& outcome) {
  if (outcome.ending == Ending::threw) {
    fail(ErrorKind::unavailable, outcome.cause);
  }
  fail(ErrorKind::unavailable, "the device did not start: ", with_output(outcome));
}

}  // namespace keyrail::conform
