#include "commands.hpp"
#include "results.hpp"
#include "session.hpp"

namespace keyrail::cli {

void run(const RunOptions& options) {
  Session session(options);
  std::optional<Output> output;
  session.under_modes([&] { output = session.call(); });
  if (options.output.empty()) {
    print_results(*output);
  } else {
    session.save(*output);
  }
}

}  // namespace keyrail::cli
