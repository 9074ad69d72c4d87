#include "commands.hpp"
#include "results.hpp"
#include "session.hpp"

namespace keyrail::cli {

void run(const RunOptions& options) {
  screen_plugins(options);
  Session session(options);
  std::optional<Output> output;
  session.under_modes([&] { output = session.call(); });
  if (options.output.empty()) {
    print_results(*output);
  } else {
    session.save(*output);
  }
  session.report_fallbacks();
}

}  // namespace keyrail::cli
