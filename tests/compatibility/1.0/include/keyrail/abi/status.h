/* The ABI's version, and how a function says that it failed. */
#ifndef KEYRAIL_ABI_STATUS_H
#define KEYRAIL_ABI_STATUS_H

#include <stddef.h>
#include <stdint.h>

#define KR_ABI_MAJOR 1
#define KR_ABI_MINOR 0

#ifdef __cplusplus
#define KR_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define KR_EXPORT extern __attribute__((visibility("default")))
#endif

/* Whether the sized struct at `pointer` is long enough to hold `field`. */
#define KR_HAS(type, pointer, field) \
  ((pointer)->struct_size >= offsetof(type, field) + sizeof((pointer)->field))

typedef int32_t kr_status;
enum {
  KR_OK = 0,
  /* "Not mine": the caller tries the next candidate. Never an error, and no error is set. */
  KR_DECLINED = 1,
  /* The thread's last error says why. Return it through kr_api.fail. */
  KR_FAILED = 2
};

typedef uint32_t kr_error_kind;
enum {
  KR_ERROR_RUNTIME = 0,
  KR_ERROR_VALUE = 1,       /* the right type, but a wrong value or shape */
  KR_ERROR_TYPE = 2,        /* a wrong kind of value, dtype or argument count */
  KR_ERROR_INDEX = 3,       /* an index or a dimension out of range */
  KR_ERROR_NOT_FOUND = 4,   /* no such operator, device, mode or plugin */
  KR_ERROR_UNAVAILABLE = 5, /* it exists, but cannot be used here */
  KR_ERROR_UNSUPPORTED = 6, /* valid, but not implemented */
  KR_ERROR_MEMORY = 7,
  KR_ERROR_IO = 8,
  KR_ERROR_FORMAT = 9, /* a damaged or foreign file */
  KR_ERROR_DEVICE = 10 /* reported by a driver, perhaps for earlier work */
};

typedef struct kr_error {
  uint32_t struct_size;
  kr_error_kind kind;
  const char* message; /* may have several lines */
  /* Where it came from. The dispatcher fills in those that are left NULL or empty. */
  const char* plugin;
  const char* op;
} kr_error;

/* Frees `data`. Called once, on whichever thread drops the last reference, so its code must stay
 * loaded until then. */
typedef void (*kr_deleter)(void* data);

#endif
