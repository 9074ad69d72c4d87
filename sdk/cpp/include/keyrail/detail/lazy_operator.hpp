#pragma once

#include <keyrail/operator.hpp>

#include <atomic>

namespace keyrail::detail {

/// An operator that is found when it is first called. As a static it needs no guard, which keeps
/// the hundreds of generated functions small and quick to compile.
class LazyOperator {
 public:
  constexpr explicit LazyOperator(const char* name) : name_(name) {}

  const kr_operator* get() {
    const kr_operator* found = found_.load(std::memory_order_acquire);
    if (found == nullptr) [[unlikely]] {
      check(api().find_operator(name_, &found));
      found_.store(found, std::memory_order_release);
    }
    return found;
  }

  template <class Result>
  [[gnu::noinline]] Result call(std::initializer_list<kr_value> args) {
    const kr_operator* op = get();
    if (op->result_count != Returned<Result>::count) [[unlikely]] {
      wrong_result_count(*op, Returned<Result>::count);
    }
    std::array<kr_value, Returned<Result>::count> slots{};
    check(api().call(op, args.begin(), args.size(), slots.data()));
    return Returned<Result>::take(slots.data());
  }

 private:
  const char* name_;
  std::atomic<const kr_operator*> found_ = nullptr;
};

}  // namespace keyrail::detail
