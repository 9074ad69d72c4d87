#pragma once

#include <keyrail/scope.hpp>

namespace keyrail::conform {

inline bool has_streams(Device device) { return device.backend().stream_create != nullptr; }

class Stream {
 public:
  explicit Stream(Device device) : device_(device), table_(device.backend()) {
    check(table_.stream_create(table_.state, device.index(), &raw_));
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { table_.stream_destroy(table_.state, device_.index(), raw_); }

  kr_stream raw() const { return raw_; }

  /// Runs `body` with this as the device's stream.
  template <class Body>
  auto with(const Body& body) const {
    Scope scope;
    scope.set_stream(device_, raw_);
    return body();
  }

  /// Holds back later work until what is now on `other` is done. The event is destroyed at once.
  void follow(kr_stream other) const {
    kr_event event = nullptr;
    check(table_.event_record(table_.state, device_.index(), other, &event));
    const kr_status status = table_.event_await(table_.state, device_.index(), raw_, event);
    table_.event_destroy(table_.state, device_.index(), event);
    check(status);
  }

 private:
  Device device_;
  const kr_backend& table_;
  kr_stream raw_ = nullptr;
};

}  // namespace keyrail::conform
