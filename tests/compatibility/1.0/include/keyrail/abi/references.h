/* Counting references without a call. */
#ifndef KEYRAIL_ABI_REFERENCES_H
#define KEYRAIL_ABI_REFERENCES_H

#include <stdint.h>

/* A locked instruction costs as much as a whole dispatch, and a process with one thread needs none.
 * The C library knows whether a second has ever been started. */
#ifdef __has_include
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define KR_ONLY_THREAD (__libc_single_threaded != 0)
#endif
#endif
#ifndef KR_ONLY_THREAD
#define KR_ONLY_THREAD 0
#endif

/* On `&tensor->references`, the same as kr_api.tensor_retain. The caller holds a reference. */
static inline void kr_add_reference(uint64_t* references) {
  if (KR_ONLY_THREAD) {
    ++*references;
  } else {
    __atomic_fetch_add(references, 1, __ATOMIC_RELAXED);
  }
}

#endif
