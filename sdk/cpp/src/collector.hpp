#pragma once

#include <keyrail/error.hpp>

#include <vector>

namespace keyrail {

/// Gathers what the core shows a visitor, and lets no exception pass through the core.
template <class Item>
class Collector {
 public:
  template <auto convert>
  static void visit(void* user, const auto* shown) {
    auto& self = *static_cast<Collector*>(user);
    if (self.status_ == KR_OK) {
      self.status_ = guarded([&] { self.items_.push_back(convert(shown)); });
    }
  }

  std::vector<Item> finish(kr_status listed) {
    check(listed);
    check(status_);
    return std::move(items_);
  }

 private:
  std::vector<Item> items_;
  kr_status status_ = KR_OK;
};

}  // namespace keyrail
