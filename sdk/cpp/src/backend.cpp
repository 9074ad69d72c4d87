#include <keyrail/backend.hpp>

namespace keyrail {
namespace {

Backend& self(void* state) { return *static_cast<Backend*>(state); }
AsyncBackend& queued(void* state) { return static_cast<AsyncBackend&>(self(state)); }

kr_device_info to_raw(const DeviceInfo& info) {
  auto raw = sized<kr_device_info>();
  raw.description = info.description;
  raw.memory_bytes = info.memory_bytes;
  return raw;
}

void add_streams(kr_backend& table) {
  table.stream_wait = [](void* state, uint32_t index, kr_stream stream) {
    return guarded([&] { queued(state).stream_wait(index, stream); });
  };
  table.stream_create = [](void* state, uint32_t index, kr_stream* out) {
    return guarded([&] { *out = queued(state).stream_create(index); });
  };
  table.stream_destroy = [](void* state, uint32_t index, kr_stream stream) {
    queued(state).stream_destroy(index, stream);
  };
  table.event_record = [](void* state, uint32_t index, kr_stream stream, kr_event* out) {
    return guarded([&] { *out = queued(state).event_record(index, stream); });
  };
  table.event_await = [](void* state, uint32_t index, kr_stream stream, kr_event event) {
    return guarded([&] { queued(state).event_await(index, stream, event); });
  };
  table.event_destroy = [](void* state, uint32_t index, kr_event event) {
    queued(state).event_destroy(index, event);
  };
}

}  // namespace

Tensor Backend::unpack(kr_stream /*stream*/, const Tensor& packed) {
  fail(ErrorKind::unsupported, "this backend cannot unpack layout ", packed.layout());
}

kr_backend detail::table_of(Backend& backend, const char* name) {
  auto table = sized<kr_backend>();
  table.flags = backend.flags();
  table.name = name;
  table.state = &backend;
  table.device_count = backend.device_count();
  table.allocate = [](void* state, uint32_t index, kr_stream stream, uint64_t nbytes, void** out) {
    return guarded([&] { *out = self(state).allocate(index, stream, nbytes); });
  };
  table.free = [](void* state, uint32_t index, kr_stream stream, void* handle, uint64_t nbytes) {
    self(state).free(index, stream, handle, nbytes);
  };
  table.copy = [](void* state, uint32_t index, const kr_copy* copy) {
    return guarded([&] { self(state).copy(index, *copy); });
  };
  table.describe = [](void* state, uint32_t index, kr_device_info* info) {
    return guarded([&] { write_sized(*info, to_raw(self(state).describe(index))); });
  };
  table.unpack = [](void* state, kr_stream stream, const kr_tensor* packed, kr_tensor** out) {
    auto* const raw = const_cast<kr_tensor*>(packed);
    return guarded([&] { *out = self(state).unpack(stream, Tensor::borrow(raw)).release(); });
  };
  table.extension = [](void* state, const char* wanted) { return self(state).extension(wanted); };
  if (dynamic_cast<AsyncBackend*>(&backend) != nullptr) {
    add_streams(table);
  }
  return table;
}

}  // namespace keyrail
