// Runs code that may crash or hang, such as a stranger's plugin, where that does no harm.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace keyrail::cli {

/// What a child tells its parent: any number of fields, of any bytes.
using Record = std::vector<std::string>;
using Send = std::function<void(const Record&)>;

struct ChildOutcome {
  enum class Ending { returned, threw, exited, crashed, timed_out };

  Ending ending = Ending::returned;
  /// Empty if it returned, and the message if it threw. Otherwise such as "crashed with SIGSEGV
  /// (Segmentation fault)", "ended the process with status 3" or "hung for 10 s".
  std::string cause;
  /// The last 4 KiB that it wrote to standard output and standard error.
  std::string output;
};

/// Runs `body` in a fork of this process, and gives `receive` each record as it arrives. The child
/// is killed, with all that it started, once it has sent nothing for `seconds`. Drivers and thread
/// pools do not survive a fork, so the caller should have started no backend.
ChildOutcome run_in_child(const std::function<void(const Send&)>& body, const Send& receive,
                          double seconds);

}  // namespace keyrail::cli
