// Base classes for a device. kr_backend says what each function must do.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail {

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual void* allocate(uint32_t index, kr_stream stream, uint64_t nbytes) = 0;
  virtual void free(uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) noexcept = 0;
  virtual void copy(uint32_t index, const kr_copy& copy) = 0;

  /// KR_BACKEND_ bits.
  virtual uint32_t flags() const { return 0; }
  virtual uint32_t device_count() const { return 1; }
  virtual kr_device_info describe(uint32_t index);
  virtual Tensor unpack(kr_stream stream, const Tensor& packed);
  virtual const void* extension(std::string_view /*name*/) noexcept { return nullptr; }
};

/// A device that queues its work: see Note [Streams].
class AsyncBackend : public Backend {
 public:
  virtual void stream_wait(uint32_t index, kr_stream stream) = 0;
  virtual kr_stream stream_create(uint32_t index) = 0;
  virtual void stream_destroy(uint32_t index, kr_stream stream) noexcept = 0;
  virtual kr_event event_record(uint32_t index, kr_stream stream) = 0;
  virtual void event_await(uint32_t index, kr_stream stream, kr_event event) = 0;
  virtual void event_destroy(uint32_t index, kr_event event) noexcept = 0;
};

namespace detail {
kr_backend table_of(Backend& backend, const char* name);
}  // namespace detail

}  // namespace keyrail
