#include <keyrail/scope.hpp>

#include <algorithm>
#include <cstring>

namespace keyrail {

Scope::Scope(const ScopeOptions& options) : scope_{}, outer_(api().scope()) {
  static_assert(offsetof(Scope, scope_) == 0 && offsetof(Scope, outer_) == capacity);
  const size_t inherited = std::min<size_t>(outer_->struct_size, capacity);
  std::memcpy(static_cast<void*>(this), outer_, inherited);
  scope_.struct_size = std::max(inherited, sizeof(scope_));
  scope_.threads = options.threads.value_or(scope_.threads);
  if (options.fallback) {
    scope_.fallback = static_cast<kr_fallback>(*options.fallback);
  }
  api().swap_scope(&scope_);
}

}  // namespace keyrail
