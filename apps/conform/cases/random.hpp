#pragma once

#include <keyrail/dims.hpp>

#include <string_view>

namespace keyrail::conform {

/// SplitMix64. The standard library's distributions differ between systems, and a case must not.
class Random {
 public:
  Random(uint64_t seed, std::string_view name) : state_(seed) {
    for (const char letter : name) {
      state_ = next() ^ static_cast<unsigned char>(letter);
    }
  }

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  /// 0 if `count` is.
  int64_t below(int64_t count) { return count > 0 ? static_cast<int64_t>(next() % count) : 0; }
  /// Both ends are included.
  int64_t between(int64_t low, int64_t high) { return low + below(high - low + 1); }
  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(next() >> 11U) * 0x1p-53;
  }
  bool one_in(int64_t count) { return below(count) == 0; }
  bool flip() { return one_in(2); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int64_t>(choices.size()))];
  }

  /// `count` numbers, each between `low` and `high`.
  Dims several(int64_t count, int64_t low, int64_t high) {
    Dims numbers;
    while (numbers.length() < count) {
      numbers.push_back(between(low, high));
    }
    return numbers;
  }

  /// 0 to `count` - 1, in any order.
  template <class Numbers = Dims>
  Numbers permutation(int64_t count) {
    Numbers order;
    for (int64_t i = 0; i < count; ++i) {
      order.push_back(i);
      std::swap(order[i], order[below(i + 1)]);
    }
    return order;
  }

 private:
  uint64_t state_;
};

}  // namespace keyrail::conform
