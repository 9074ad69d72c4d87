#pragma once

#include "memory.hpp"
#include "work.hpp"

#include <chrono>
#include <map>

namespace keyrail::profiler {

/// Sums over calls, by operator or by module.
class Table {
 public:
  struct Row {
    int64_t calls = 0;
    std::chrono::nanoseconds time{};
    Work work;

    Row& operator+=(const Row& other);
  };

  /// `heading` says what the rows are.
  explicit Table(std::string heading) : heading_(std::move(heading)) {}

  void add(std::string_view name, const Row& call);

  /// Both put the slowest row first, and end in a newline.
  std::string to_text(std::span<const DeviceMemory> memory) const;
  std::string to_json(std::span<const DeviceMemory> memory) const;

 private:
  std::vector<std::pair<std::string, Row>> sorted_rows() const;

  std::string heading_;
  std::map<std::string, Row, std::less<>> rows_;
  Row total_;
};

}  // namespace keyrail::profiler
