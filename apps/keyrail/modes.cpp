#include "modes.hpp"

#include "start_watch.hpp"

namespace keyrail::cli {

std::vector<ModeRef> create_modes(const std::vector<std::string>& specs) {
  std::vector<ModeRef> modes;
  modes.reserve(specs.size());
  for (const std::string& spec : specs) {
    const StartWatch watch(text("mode \"", printable(spec.substr(0, spec.find(':'))), "\""));
    modes.emplace_back(spec);
  }
  return modes;
}

void run_under(std::span<const ModeRef> modes, const std::function<void()>& body) {
  if (modes.empty()) {
    return body();
  }
  ModeGuard guard = push_mode(modes.front());
  run_under(modes.subspan(1), body);
  guard.leave();
}

}  // namespace keyrail::cli
