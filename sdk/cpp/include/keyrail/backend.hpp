// Base classes for a device. kr_backend says what each function must do.
#pragma once

#include <keyrail/tensor.hpp>

namespace keyrail {

/// See kr_device_info.
struct DeviceInfo {
  /// Must live as long as the backend.
  const char* description = "";
  /// 0 when unknown.
  uint64_t memory_bytes = 0;
};

/// Any number of threads may be in its functions at once. Those that are not noexcept fail by
/// throwing.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual void* allocate(uint32_t index, kr_stream stream, uint64_t nbytes) = 0;
  virtual void free(uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) noexcept = 0;
  virtual void copy(uint32_t index, const kr_copy& copy) = 0;

  /// KR_BACKEND_ bits. This and the count are asked once.
  virtual uint32_t flags() const { return 0; }
  virtual uint32_t device_count() const { return 1; }
  virtual DeviceInfo describe(uint32_t /*index*/) { return {}; }
  virtual Tensor unpack(kr_stream stream, const Tensor& packed);
  /// The table must live as long as the backend.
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
