/* What a device must do: allocate, free and copy. The rest is optional. */
#ifndef KEYRAIL_ABI_BACKEND_H
#define KEYRAIL_ABI_BACKEND_H

#include <keyrail/abi/call.h>

/* Note [Streams]
 * Kernels, copies, allocations and frees are ordered on their stream and may return before they
 * are done. A buffer is freed on the stream that allocated it; whoever uses it on another orders
 * the two with an event first. A buffer may outlive that stream, so `free` must accept the handle
 * of one that was destroyed. An error in queued work is returned by the next `stream_wait`. */

/* Owned by whoever recorded it, who may destroy it as soon as `event_await` has returned. */
typedef struct kr_event_handle* kr_event;

/* Handles are addresses in the device's memory, and an offset may be added to them. */
#define KR_BACKEND_POINTERS (1U << 0)
/* Tensors have shapes but no elements, so nothing can be copied out or fall back. */
#define KR_BACKEND_NO_DATA (1U << 1)

typedef uint32_t kr_copy_direction;
enum { KR_COPY_WITHIN = 0, KR_COPY_FROM_HOST = 1, KR_COPY_TO_HOST = 2 };

/* A byte range to move: in bounds, not empty, not overlapping, and never between two indices. A
 * backend that returns before it is done retains the host's storage until then. */
typedef struct kr_copy {
  uint32_t struct_size;
  kr_copy_direction direction;
  kr_storage* target;
  uint64_t target_offset;
  kr_storage* source;
  uint64_t source_offset;
  uint64_t nbytes;
  kr_stream stream;
} kr_copy;

typedef struct kr_device_info {
  uint32_t struct_size;
  uint32_t reserved;
  const char* description; /* lives as long as the backend */
  uint64_t memory_bytes;   /* 0 when unknown */
} kr_device_info;

/* `index` is below `device_count` in every call. Tensors may outlive main(), so `state` and what
 * `free` needs are never destroyed. All after `copy` are optional. */
typedef struct kr_backend {
  uint32_t struct_size;
  uint32_t flags;
  const char* name;
  void* state;
  uint32_t device_count;
  uint32_t reserved;

  /* `nbytes` is never 0. The host's backend aligns to 64 bytes. The core gives each handle to
   * `free` once, with the same `index`, stream and size, perhaps on another thread. */
  kr_status (*allocate)(void* state, uint32_t index, kr_stream stream, uint64_t nbytes,
                        void** handle);
  void (*free)(void* state, uint32_t index, kr_stream stream, void* handle, uint64_t nbytes);
  /* `index` and the stream are the source's when copying to the host, else the target's. */
  kr_status (*copy)(void* state, uint32_t index, const kr_copy* copy);

  /* `info` arrives zeroed, with the caller's `struct_size`: write only the fields that it has. */
  kr_status (*describe)(void* state, uint32_t index, kr_device_info* info);

  /* Blocks until the stream is idle. NULL for a backend that finishes its work as it is called. */
  kr_status (*stream_wait)(void* state, uint32_t index, kr_stream stream);
  /* All five are NULL for a backend with only a default stream. The host calls them itself. */
  kr_status (*stream_create)(void* state, uint32_t index, kr_stream* out);
  void (*stream_destroy)(void* state, uint32_t index, kr_stream stream);
  /* Makes an event that happens when the work now on `stream` is done. */
  kr_status (*event_record)(void* state, uint32_t index, kr_stream stream, kr_event* out);
  /* Holds back later work on `stream` until the event. Does not block the caller. */
  kr_status (*event_await)(void* state, uint32_t index, kr_stream stream, kr_event event);
  void (*event_destroy)(void* state, uint32_t index, kr_event event);

  /* Gives a strided copy, on new storage, of a tensor in one of this backend's own layouts. */
  kr_status (*unpack)(void* state, kr_stream stream, const kr_tensor* packed, kr_tensor** out);

  /* The sized table of an optional ability, for good, or NULL. A vendor's own is "VENDOR.NAME". */
  const void* (*extension)(void* state, const char* name);
} kr_backend;

#endif
