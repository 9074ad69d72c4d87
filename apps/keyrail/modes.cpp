#include "modes.hpp"

namespace keyrail::cli {

std::vector<ModeRef> create_modes(const std::vector<std::string>& specs) {
  return std::vector<ModeRef>(specs.begin(), specs.end());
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
