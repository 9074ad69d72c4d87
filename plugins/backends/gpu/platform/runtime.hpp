// What the shared host code needs from a GPU's runtime. runtime.cpp implements it for CUDA and HIP.
// Every function checks its result and throws a device error, unless it is noexcept. Those
// from `allocate` on act on the device that the calling thread has selected.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace keyrail::gpu::runtime {

using Stream = struct StreamHandle*;
using Event = struct EventHandle*;

struct Properties {
  std::string description;
  uint64_t memory_bytes;
  int processors;
  int warp_size;
};

/// Numbered as in DLPack.
enum class DlpackType : int32_t { cuda = 2, rocm = 10 };
DlpackType dlpack_type();

/// Never empty: with no driver or no device it fails as unavailable, with the cause.
std::vector<Properties> find_devices();

int selected_device();
void select_device(int index);

/// Null when the device is full. Aligned to 256 bytes.
void* allocate(uint64_t nbytes);
/// Waits for all work on the device first.
void free(void* memory);
/// Host memory that copies and kernels can use, at the same address.
void* allocate_pinned(uint64_t nbytes);

/// It is never ordered with any other stream, except by events.
Stream create_stream();
/// Another library's, from its address or from the small number of a default stream.
Stream foreign_stream(int64_t number);
void wait(Stream stream);
/// For the work of every stream, those of other libraries too.
void wait_for_device();

Event create_event();
void destroy_event(Event event) noexcept;
void record(Event event, Stream stream);
void await(Stream stream, Event event);
bool has_happened(Event event);
void wait(Event event);

struct DestroyEvent {
  void operator()(Event event) const noexcept { destroy_event(event); }
};
using OwnedEvent = std::unique_ptr<EventHandle, DestroyEvent>;

/// Between any two of device memory and pinned memory.
void copy(void* target, const void* source, uint64_t nbytes, Stream stream);
void clear(void* target, uint64_t nbytes, Stream stream);

struct Grid {
  uint32_t blocks;
  /// A second dimension of blocks.
  uint32_t parts;
  uint32_t threads;
};

/// `args` is the kernel's one parameter, which is copied before this returns.
void launch(const void* kernel, Grid grid, std::span<const std::byte> args, Stream stream);

}  // namespace keyrail::gpu::runtime
