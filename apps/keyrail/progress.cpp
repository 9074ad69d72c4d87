#include "progress.hpp"

#include "console.hpp"

#include <keyrail/text.hpp>

namespace keyrail::cli {
namespace {

constexpr std::chrono::milliseconds first_delay{300};
constexpr std::chrono::milliseconds redraw_interval{100};
constexpr size_t bar_width = 24;

}  // namespace

Progress::Progress()
    : enabled_(can_show_status()), start_(Clock::now()), next_draw_(start_ + first_delay) {}

void Progress::update(std::string_view activity, uint64_t done, uint64_t total) {
  if (!enabled_ || done >= total) {
    return show_status("");
  }
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) {
    return;
  }
  next_draw_ = now + redraw_interval;

  const double share = static_cast<double>(done) / static_cast<double>(total);
  std::string bar(static_cast<size_t>(share * bar_width), '#');
  bar.resize(bar_width, '.');
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(now - start_).count();
  show_status(text(activity, " [", bar, "] ", static_cast<int>(share * 100), "%  ", seconds, " s"));
}

}  // namespace keyrail::cli
