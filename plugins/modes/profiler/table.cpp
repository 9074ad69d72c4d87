#include "table.hpp"

#include <keyrail/detail/json_writer.hpp>

#include <algorithm>
#include <array>
#include <charconv>

namespace keyrail::profiler {
namespace {

using Cells = std::array<std::string, 7>;

double milliseconds(const Table::Row& row) {
  return std::chrono::duration<double, std::milli>(row.time).count();
}

// Not with printf, which follows the host's locale.
std::string fixed(double number, int decimals) {
  std::array<char, 64> digits{};
  return {
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed, decimals).ptr};
}

// 1234567 gives "1.23 M".
std::string with_prefix(double amount) {
  constexpr std::array prefixes = {"", "k", "M", "G", "T", "P", "E"};
  size_t power = 0;
  for (; amount >= 1000 && power + 1 < prefixes.size(); ++power) {
    amount /= 1000;
  }
  return text(fixed(amount, power == 0 ? 0 : 2), " ", prefixes[power]);
}

std::string in_bytes(uint64_t count) { return with_prefix(static_cast<double>(count)) + "B"; }

Cells cells_of(std::string_view name, const Table::Row& row, const Table::Row& total) {
  const auto flops = static_cast<double>(row.work.flops);
  const double time = std::max(milliseconds(row), 1e-6);
  return {text(row.calls),
          fixed(milliseconds(row), 3),
          fixed(100 * milliseconds(row) / std::max(milliseconds(total), 1e-6), 1) + "%",
          flops > 0 ? with_prefix(flops) : "-",
          flops > 0 ? fixed(flops / time / 1e6, 1) : "-",
          in_bytes(row.work.bytes),
          printable(name)};
}

// Numbers to the right. The name comes last, so that its width does not matter.
std::string aligned(const std::vector<Cells>& lines) {
  std::array<size_t, std::tuple_size_v<Cells> - 1> widths{};
  for (const Cells& cells : lines) {
    for (size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], cells[i].size());
    }
  }
  std::string out;
  for (const Cells& cells : lines) {
    for (size_t i = 0; i < widths.size(); ++i) {
      out += text(std::string(widths[i] - cells[i].size(), ' '), cells[i], "  ");
    }
    out += cells.back() + "\n";
  }
  return out;
}

Json::Members members_of(const Table::Row& row) {
  return {{"calls", row.calls},
          {"time_ms", milliseconds(row)},
          {"flops", row.work.flops},
          {"bytes", row.work.bytes}};
}

}  // namespace

Table::Row& Table::Row::operator+=(const Row& other) {
  calls += other.calls;
  time += other.time;
  work.flops += other.work.flops;
  work.bytes += other.work.bytes;
  return *this;
}

void Table::add(std::string_view name, const Row& call) {
  const auto found = rows_.find(name);
  (found != rows_.end() ? found->second : rows_[std::string(name)]) += call;
  total_ += call;
}

std::vector<std::pair<std::string, Table::Row>> Table::sorted_rows() const {
  std::vector<std::pair<std::string, Row>> rows(rows_.begin(), rows_.end());
  std::sort(rows.begin(), rows.end(), [](const auto& left, const auto& right) {
    return left.second.time > right.second.time;
  });
  return rows;
}

std::string Table::to_text(std::span<const DeviceMemory> memory) const {
  std::vector<Cells> lines = {{"calls", "time ms", "share", "FLOPs", "GFLOP/s", "bytes", heading_}};
  for (const auto& [name, row] : sorted_rows()) {
    lines.push_back(cells_of(name.empty() ? "(none)" : name, row, total_));
  }
  lines.push_back(cells_of("total", total_, total_));
  std::string out = aligned(lines);
  for (const DeviceMemory& usage : memory) {
    out +=
        text("peak memory on ", usage.device, ": ", in_bytes(usage.peak),
             usage.weights > 0 ? text(", and ", in_bytes(usage.weights), " of weights") : "", "\n");
  }
  return out;
}

std::string Table::to_json(std::span<const DeviceMemory> memory) const {
  std::vector<Json> rows;
  for (const auto& [name, row] : sorted_rows()) {
    Json::Members members = members_of(row);
    members.emplace(members.begin(), heading_, name);
    rows.push_back(Json::object(members));
  }
  std::vector<Json> devices;
  for (const DeviceMemory& usage : memory) {
    devices.push_back(Json::object({{"device", usage.device.name()},
                                    {"peak_bytes", usage.peak},
                                    {"weight_bytes", usage.weights}}));
  }
  const Json report = Json::object({{"rows", Json::array(rows)},
                                    {"total", Json::object(members_of(total_))},
                                    {"memory", Json::array(devices)}});
  return report.text() + "\n";
}

}  // namespace keyrail::profiler
