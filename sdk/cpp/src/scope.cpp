#include <keyrail/scope.hpp>

#include <algorithm>
#include <cstring>

namespace keyrail {

Scope::Scope(const ScopeOptions& options) : scope_{}, outer_(api().scope()) {
  std::memcpy(&scope_, outer_, std::min<size_t>(outer_->struct_size, sizeof(scope_)));
  scope_.struct_size = sizeof(scope_);
  scope_.threads = options.threads.value_or(scope_.threads);
  if (options.fallback) {
    scope_.fallback = static_cast<kr_fallback>(*options.fallback);
  }
  api().swap_scope(&scope_);
}

}  // namespace keyrail
