#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace keyrail::cuda {

/// What a library worked out for the problems that it last saw. The caller locks.
template <class Problem, class Plan>
class PlanCache {
 public:
  static constexpr size_t capacity = 1024;

  /// `make()` gives a unique_ptr. A null one, for a problem that the library lacks, is kept too.
  template <class Make>
  Plan* find(const Problem& problem, const Make& make) {
    auto found = entries_.find(problem);
    if (found == entries_.end()) {
      if (entries_.size() == capacity) {
        drop_older_half();
      }
      found = entries_.emplace(problem, Entry{make(), 0}).first;
    }
    found->second.last_use = ++uses_;
    return found->second.plan.get();
  }

 private:
  struct Entry {
    std::unique_ptr<Plan> plan;
    uint64_t last_use;
  };

  void drop_older_half() {
    std::vector<uint64_t> uses;
    uses.reserve(entries_.size());
    for (const auto& item : entries_) {
      uses.push_back(item.second.last_use);
    }
    std::sort(uses.begin(), uses.end());
    std::erase_if(entries_,
                  [&](const auto& item) { return item.second.last_use < uses[capacity / 2]; });
  }

  std::map<Problem, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace keyrail::cuda
