/* The backend extension "dlpack": what a device says so that hosts can share its memory with other
 * libraries. It is for backends with KR_BACKEND_POINTERS.
 *
 *   const kr_dlpack_backend* dlpack = backend->extension(backend->state, KR_DLPACK_EXTENSION);
 *
 * Note [Sharing]
 * Libraries name their streams to each other by numbers, as in Python's `__dlpack__(stream=...)`.
 * Before a consumer uses memory, the producer orders the consumer's stream after its own. Nothing
 * orders them when the consumer lets go, perhaps with work still queued on any of its streams. So a
 * host passes the end of every loan, in either direction, through `release_when_idle`. */
#ifndef KEYRAIL_DLPACK_H
#define KEYRAIL_DLPACK_H

#include <keyrail/keyrail.h>

#define KR_DLPACK_EXTENSION "dlpack"

/* A consumer's way to ask for no ordering. A backend is never given it. */
#define KR_DLPACK_UNORDERED (-1)

/* `state` is the backend's, and `index` is also DLPack's `device_id`. */
typedef struct kr_dlpack_backend {
  uint32_t struct_size;
  /* A DLDeviceType. */
  int32_t device_type;
  /* The stream of a library that names none. */
  int64_t default_stream;

  /* The number by which other libraries know one of this backend's streams. */
  kr_status (*stream_number)(void* state, uint32_t index, kr_stream stream, int64_t* out);
  /* Holds back later work on the stream `then` until what is now on `first` is done. Does not block
   * the caller. Fails for a number that means no stream on this type of device. */
  kr_status (*order)(void* state, uint32_t index, int64_t first, int64_t then);
  /* Calls `release(owner)` once all work now on the device is done, whoever queued it: at once, or
   * later from any thread. `nbytes` of the device's memory are held until then. */
  void (*release_when_idle)(void* state, uint32_t index, uint64_t nbytes, kr_deleter release,
                            void* owner);
} kr_dlpack_backend;

static_assert(offsetof(kr_dlpack_backend, default_stream) == 8, "kr_dlpack_backend.default_stream");
static_assert(offsetof(kr_dlpack_backend, release_when_idle) == 32,
              "kr_dlpack_backend.release_when_idle");

#endif
