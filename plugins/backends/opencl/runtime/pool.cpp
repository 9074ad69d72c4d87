#include "runtime/pool.hpp"

#include <algorithm>
#include <bit>

namespace keyrail::opencl {

// Eight sizes between powers of two, so that tensors of nearly one size can share buffers.
uint64_t Pool::rounded(uint64_t nbytes) const {
  const uint64_t step = std::max<uint64_t>(std::bit_floor(nbytes) / 8, 256);
  return std::min((nbytes + step - 1) / step * step, hardware_.max_buffer_bytes);
}

cl_mem Pool::allocate(cl_command_queue queue, uint64_t nbytes) {
  if (nbytes > hardware_.max_buffer_bytes) {
    fail(ErrorKind::memory, "the device has no room for ", nbytes,
         " bytes in one buffer, which may have at most ", hardware_.max_buffer_bytes);
  }
  const uint64_t size = rounded(nbytes);
  const std::lock_guard lock(mutex_);
  if (auto kept = kept_.extract({queue, size})) {
    return kept.mapped().release();
  }

  Owned<cl_mem> buffer = create_buffer(queue, size);
  if (!buffer) {
    release_kept();
    buffer = create_buffer(queue, size);
  }
  if (!buffer) {
    fail(ErrorKind::memory, "the device has no room for ", nbytes, " more bytes; tensors hold ",
         held_bytes_, " of its ", hardware_.memory_bytes,
         ". Use smaller inputs, or free tensors that are not needed");
  }
  held_bytes_ += size;
  return buffer.release();
}

void Pool::free(cl_command_queue queue, cl_mem buffer, uint64_t nbytes) {
  const std::lock_guard lock(mutex_);
  kept_.emplace(std::pair(queue, rounded(nbytes)), buffer);
}

// A driver may promise more than it has, and find the memory only at a buffer's first use. So the
// pool keeps its own count, and makes that use at once.
Owned<cl_mem> Pool::create_buffer(cl_command_queue queue, uint64_t size) {
  if (held_bytes_ + size > hardware_.memory_bytes) {
    return nullptr;
  }
  cl_int status = CL_SUCCESS;
  cl_mem handle = clCreateBuffer(context_, CL_MEM_READ_WRITE, size, nullptr, &status);
  Owned<cl_mem> buffer(handle);
  if (status == CL_SUCCESS) {
    status = clEnqueueMigrateMemObjects(queue, 1, &handle, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                        0, nullptr, nullptr);
  }
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
      status == CL_OUT_OF_HOST_MEMORY) {
    return nullptr;
  }
  verify(status, buffer ? "clEnqueueMigrateMemObjects" : "clCreateBuffer");
  return buffer;
}

// A released buffer keeps its memory until the work on it is done.
void Pool::release_kept() {
  for (auto kept = kept_.begin(); kept != kept_.end(); kept = kept_.erase(kept)) {
    const auto [queue, size] = kept->first;
    verify(clFinish(queue), "clFinish");
    held_bytes_ -= size;
  }
}

}  // namespace keyrail::opencl
