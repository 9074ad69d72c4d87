// The numbers of streams are those of the array API standard's `__dlpack__`.
#include "backend/exchange.hpp"

#include "backend/gpu.hpp"

namespace keyrail::gpu {
namespace {

bool is_cuda() { return runtime::dlpack_type() == runtime::DlpackType::cuda; }

runtime::Stream stream_numbered(int64_t number) {
  if (number < 0 || (is_cuda() ? number == 0 : number == 1 || number == 2)) {
    fail(ErrorKind::value, "there is no stream ", number, "; give a stream's address, ",
         is_cuda() ? "1 for the legacy default stream or 2 for the thread's"
                   : "or 0 for the default stream");
  }
  return runtime::foreign_stream(number);
}

kr_status stream_number(void* /*state*/, uint32_t index, kr_stream stream, int64_t* out) {
  return guarded(
      [&] { *out = reinterpret_cast<intptr_t>(Selected(index)->stream(stream).native()); });
}

kr_status order(void* /*state*/, uint32_t index, int64_t first, int64_t then) {
  return guarded([&] {
    const Selected gpu(index);
    runtime::Stream earlier = stream_numbered(first);
    runtime::Stream later = stream_numbered(then);
    const runtime::OwnedEvent event(runtime::create_event());
    runtime::record(event.get(), earlier);
    runtime::await(later, event.get());
  });
}

// If the device has failed, the memory is never released.
void release_when_idle(void* /*state*/, uint32_t index, uint64_t nbytes, kr_deleter release,
                       void* owner) {
  warn_on_failure([&] { Selected(index)->ended_loans().add(nbytes, release, owner); });
}

}  // namespace

const kr_dlpack_backend& dlpack_extension() {
  static const kr_dlpack_backend table{.struct_size = sizeof(kr_dlpack_backend),
                                       .device_type = static_cast<int32_t>(runtime::dlpack_type()),
                                       .default_stream = is_cuda() ? 1 : 0,
                                       .stream_number = stream_number,
                                       .order = order,
                                       .release_when_idle = release_when_idle};
  return table;
}

}  // namespace keyrail::gpu
