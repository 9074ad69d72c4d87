#include "commands.hpp"
#include "console.hpp"
#include "fallback_report.hpp"
#include "session.hpp"
#include "table.hpp"
#include "wording.hpp"

#include <keyrail/inspect.hpp>

#include <algorithm>

namespace keyrail::cli {
namespace {

// Without --runs, calls are timed until both of these are reached.
constexpr std::chrono::seconds least_time{1};
constexpr uint64_t least_runs = 5;

// Sorted, in milliseconds.
using Times = std::vector<double>;

double in_ms(Clock::duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

// In thousandths.
uint64_t share_done(const BenchOptions& options, uint64_t runs, Clock::duration elapsed) {
  if (options.runs > 0) {
    return 1000 * runs / options.runs;
  }
  return std::min<uint64_t>(1000 * runs / least_runs, 1000 * elapsed / least_time);
}

Times time_calls(Session& session, const BenchOptions& options) {
  Times times;
  const Clock::time_point start = Clock::now();
  for (uint64_t done = 0; done < 1000;) {
    session.show_progress("timing", done, 1000);
    const Clock::time_point before = Clock::now();
    session.call();
    const Clock::time_point after = Clock::now();
    times.push_back(in_ms(after - before));
    done = share_done(options, times.size(), after - start);
  }
  std::sort(times.begin(), times.end());
  return times;
}

double median_of(const Times& times) {
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

}  // namespace

void bench(const BenchOptions& options) {
  screen_plugins(options.run);
  Session session(options.run);

  std::optional<Output> output;
  double first = 0;
  session.under_modes([&] {
    const Clock::time_point start = Clock::now();
    output = session.call();
    first = in_ms(Clock::now() - start);
  });
  // Saved now, since later calls may write to what the output shares with the model's state.
  if (!options.run.output.empty()) {
    session.save(*output);
  }
  output.reset();

  // What only the load or the first call needed is not the cost that is measured.
  clear_fallbacks();
  Times times;
  session.under_modes([&] { times = time_calls(session, options); });

  const double load = in_ms(session.load_time());
  if (options.json) {
    const Json figures = Json::object({{"load_ms", load},
                                       {"first_ms", first},
                                       {"median_ms", median_of(times)},
                                       {"min_ms", times.front()},
                                       {"max_ms", times.back()},
                                       {"runs", times.size()},
                                       {"device", session.device().name()},
                                       {"fallbacks", fallbacks_as_json()}});
    print(figures.text() + "\n");
  } else {
    const std::string spread =
        text("(", readable_time(times.front()), " to ", readable_time(times.back()), " in ",
             times.size(), " calls on ", session.device(), ")");
    print_table({{{"load", readable_time(load)}},
                 {{"first call", readable_time(first)}},
                 {{"median call", readable_time(median_of(times)), spread}}});
    session.report_fallbacks();
  }
}

}  // namespace keyrail::cli
