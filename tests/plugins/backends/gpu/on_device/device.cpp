#include "device.hpp"

#include <keyrail/aten.hpp>
#include <keyrail/discovery.hpp>

#include <cstdio>
#include <cstdlib>

kr::Device device() {
  static const kr::Device found = [] {
    const char* const name = std::getenv("KEYRAIL_TEST_DEVICE");
    if (name == nullptr) {
      std::puts("error: set KEYRAIL_TEST_DEVICE to the device to test, such as cuda");
      std::exit(2);
    }
    if (const char* const folder = std::getenv("KEYRAIL_TEST_PLUGINS")) {
      kr::add_search_folder(folder);
    }
    try {
      return kr::Device(name);
    } catch (const kr::Error& error) {
      const bool has_no_hardware = error.message().find("driver") != std::string::npos;
      if (error.kind() != kr::ErrorKind::unavailable || !has_no_hardware) {
        throw;
      }
      std::printf("skipped: %s\n", error.what());
      std::exit(77);
    }
  }();
  return found;
}

bool is_emulated() { return device().name().starts_with("emulated"); }

kr::Tensor slow_count() {
  kr::Tensor count = kr::zeros({is_emulated() ? 4 : 1 << 24}, kr::DType::int32, device());
  for (int i = 0; i < 200; ++i) {
    kr::add_(count, 1);
  }
  return count;
}

OwnStream::OwnStream() {
  const kr_backend& backend = device().backend();
  REQUIRE((backend.stream_create != nullptr));
  kr::check(backend.stream_create(backend.state, device().index(), &stream_));
}

OwnStream::~OwnStream() {
  const kr_backend& backend = device().backend();
  backend.stream_destroy(backend.state, device().index(), stream_);
}

void OwnStream::follow(const OwnStream& other) const {
  const kr_backend& backend = device().backend();
  kr_event event = nullptr;
  kr::check(backend.event_record(backend.state, device().index(), other.stream_, &event));
  kr::check(backend.event_await(backend.state, device().index(), stream_, event));
  backend.event_destroy(backend.state, device().index(), event);
}
