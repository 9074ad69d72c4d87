#include <keyrail/closure.hpp>

#include <mutex>
#include <vector>

namespace keyrail {

void Results::take_several(kr_value* slots) {
  if (size_ > KR_MAX_RESULTS) {
    fail(ErrorKind::unsupported, "a call has at most ", KR_MAX_RESULTS, " results, not ", size_);
  }
  for (size_t i = 0; i < size_; ++i) {
    move(slots[i], slots_[i]);
  }
}

void Results::move_several_to(kr_value* slots) {
  for (size_t i = 0; i < size_; ++i) {
    release(slots[i]);
    move(slots_[i], slots[i]);
  }
}

}  // namespace keyrail

namespace keyrail::detail {

void wrong_result_count(const kr_operator& op, size_t count) {
  throw Error(ErrorKind::type, text("its schema has ", op.result_count, " results, not ", count),
              "", op.name);
}

void wrong_parameter_count(size_t taken, size_t offered) {
  fail(ErrorKind::type, "the registered function takes ", taken, " values, but its schema gives ",
       offered);
}

void keep_forever(std::shared_ptr<void> object) {
  static std::mutex mutex;
  // Never destroyed: a call or a tensor may outlive main().
  static auto* const kept = new std::vector<std::shared_ptr<void>>();
  const std::lock_guard lock(mutex);
  kept->push_back(std::move(object));
}

}  // namespace keyrail::detail
