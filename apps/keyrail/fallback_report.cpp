#include "fallback_report.hpp"

#include "console.hpp"
#include "table.hpp"
#include "wording.hpp"

#include <keyrail/inspect.hpp>

#include <cmath>

namespace keyrail::cli {

void report_fallbacks() {
  const std::vector<FallbackInfo> found = fallbacks();
  if (found.empty()) {
    return;
  }
  double total = 0;
  for (const FallbackInfo& entry : found) {
    total += entry.seconds;
  }
  std::vector<Row> costs = {{{"SHARE", "TIME", "CALLS", "DATA", "DEVICE", "OPERATOR", "WHY"}}};
  std::vector<Row> kernels = {{{"DTYPES", "SCHEMA"}}};
  for (const FallbackInfo& entry : found) {
    const int64_t percent = total > 0 ? std::lround(100 * entry.seconds / total) : 0;
    costs.push_back(
        {{text(percent, "%"), readable_time(1000 * entry.seconds), text(entry.calls),
          readable_size(entry.bytes), entry.device.name(), text(entry.op.name()), entry.reason}});
    kernels.push_back({{readable_dtypes(entry.dtypes), text(entry.op.schema())}});
  }
  report("note",
         text("these fell back to ", Device(), ", for ", readable_time(1000 * total), " in all\n",
              table_text(costs), "\n\nThe kernels that would remove that, in the ",
              "order to write them:\n", table_text(kernels)));
}

Json fallbacks_as_json() {
  const std::vector<FallbackInfo> found = fallbacks();
  std::vector<Json> items;
  items.reserve(found.size());
  for (const FallbackInfo& entry : found) {
    items.push_back(Json::object({{"operator", entry.op.name()},
                                  {"schema", entry.op.schema()},
                                  {"device", entry.device.name()},
                                  {"dtypes", dtypes_as_json(entry.dtypes)},
                                  {"reason", entry.reason},
                                  {"calls", entry.calls},
                                  {"time_ms", 1000 * entry.seconds},
                                  {"bytes", entry.bytes}}));
  }
  return Json::array(items);
}

}  // namespace keyrail::cli
