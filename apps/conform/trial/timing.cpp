#include "trial/timing.hpp"

#include <algorithm>
#include <chrono>

namespace keyrail::conform {

double seconds_per_call(Operator op, std::span<const kr_value> args, Device device) {
  constexpr double round_seconds = 0.01;
  constexpr double most_seconds = 1;
  constexpr size_t most_rounds = 7;
  const auto time_calls = [&](int count) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) {
      op.call_boxed(args);
    }
    device.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  const int count = static_cast<int>(std::clamp(round_seconds / time_calls(1), 1.0, 1000.0));
  std::vector<double> rounds;
  for (double spent = 0; rounds.size() < most_rounds && spent < most_seconds;) {
    spent += rounds.emplace_back(time_calls(count));
  }
  std::sort(rounds.begin(), rounds.end());
  return rounds[rounds.size() / 2] / count;
}

}  // namespace keyrail::conform
