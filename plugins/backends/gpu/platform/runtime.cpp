// CUDA's runtime and HIP's differ in little but their prefix, so each plugin compiles this file
// with its own vendor.hpp.
#include "platform/runtime.hpp"

#include "vendor.hpp"

namespace keyrail::gpu::runtime {
namespace {

void check(vendor::Status status, const char* action) {
  if (status != GPU_API(Success)) [[unlikely]] {
    fail(status == vendor::out_of_memory ? ErrorKind::memory : ErrorKind::device, vendor::name,
         " could not ", action, ": ", vendor::explain(status));
  }
}

auto native(Stream stream) { return reinterpret_cast<GPU_API(Stream_t)>(stream); }
auto native(Event event) { return reinterpret_cast<GPU_API(Event_t)>(event); }

}  // namespace

DlpackType dlpack_type() { return DlpackType{vendor::dlpack_type}; }

std::vector<Properties> find_devices() {
  int count = 0;
  const vendor::Status status = GPU_API(GetDeviceCount)(&count);
  if (status != GPU_API(Success) || count == 0) {
    fail(ErrorKind::unavailable, vendor::why_unavailable(status));
  }
  std::vector<Properties> devices;
  for (int index = 0; index < count; ++index) {
    vendor::Properties device{};
    check(GPU_API(GetDeviceProperties)(&device, index), "describe a device");
    devices.push_back({vendor::describe(device), device.totalGlobalMem, device.multiProcessorCount,
                       device.warpSize});
  }
  return devices;
}

int selected_device() {
  int index = 0;
  check(GPU_API(GetDevice)(&index), "tell the current device");
  return index;
}

void select_device(int index) { check(GPU_API(SetDevice)(index), "select a device"); }

void* allocate(uint64_t nbytes) {
  void* memory = nullptr;
  const vendor::Status status = GPU_API(Malloc)(&memory, nbytes);
  if (status == vendor::out_of_memory) {
    return nullptr;
  }
  check(status, "allocate memory");
  return memory;
}

void free(void* memory) {
  wait_for_device();
  check(GPU_API(Free)(memory), "free memory");
}

void* allocate_pinned(uint64_t nbytes) {
  void* memory = nullptr;
  check(vendor::allocate_pinned(&memory, nbytes), "allocate pinned memory");
  return memory;
}

Stream create_stream() {
  GPU_API(Stream_t) stream = nullptr;
  check(GPU_API(StreamCreateWithFlags)(&stream, GPU_API(StreamNonBlocking)), "create a stream");
  return reinterpret_cast<Stream>(stream);
}

// The numbers of the default streams are also their handles: cudaStreamLegacy is 1,
// cudaStreamPerThread is 2, and HIP's is null.
Stream foreign_stream(int64_t number) { return reinterpret_cast<Stream>(number); }

void wait_for_device() { check(GPU_API(DeviceSynchronize)(), "finish its work"); }

void wait(Stream stream) { check(GPU_API(StreamSynchronize)(native(stream)), "finish its work"); }

Event create_event() {
  GPU_API(Event_t) event = nullptr;
  check(GPU_API(EventCreateWithFlags)(&event, GPU_API(EventDisableTiming)), "create an event");
  return reinterpret_cast<Event>(event);
}

void destroy_event(Event event) noexcept {
  const vendor::Status status = GPU_API(EventDestroy)(native(event));
  if (status != vendor::unloading) {
    warn_on_failure([&] { check(status, "destroy an event"); });
  }
}

void record(Event event, Stream stream) {
  check(GPU_API(EventRecord)(native(event), native(stream)), "record an event");
}

void await(Stream stream, Event event) {
  check(GPU_API(StreamWaitEvent)(native(stream), native(event), 0),
        "order a stream after an event");
}

bool has_happened(Event event) {
  const vendor::Status status = GPU_API(EventQuery)(native(event));
  if (status == GPU_API(ErrorNotReady)) {
    return false;
  }
  check(status, "finish its work");
  return true;
}

void wait(Event event) { check(GPU_API(EventSynchronize)(native(event)), "finish its work"); }

void copy(void* target, const void* source, uint64_t nbytes, Stream stream) {
  check(GPU_API(MemcpyAsync)(target, source, nbytes, GPU_API(MemcpyDefault), native(stream)),
        "copy");
}

void clear(void* target, uint64_t nbytes, Stream stream) {
  check(GPU_API(MemsetAsync)(target, 0, nbytes, native(stream)), "clear memory");
}

void launch(const void* kernel, Grid grid, std::span<const std::byte> args, Stream stream) {
  void* parameters[] = {const_cast<std::byte*>(args.data())};
  check(vendor::launch(kernel, dim3(grid.blocks, grid.parts), dim3(grid.threads), parameters,
                       native(stream)),
        "launch a kernel");
}

}  // namespace keyrail::gpu::runtime
