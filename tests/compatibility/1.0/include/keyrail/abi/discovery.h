/* What the core can tell a host about plugins and the way that calls go. */
#ifndef KEYRAIL_ABI_DISCOVERY_H
#define KEYRAIL_ABI_DISCOVERY_H

#include <keyrail/abi/call.h>

/* The lists under a manifest's `provides`. */
typedef uint32_t kr_provision;
enum {
  KR_PROVIDES_DEVICES = 0,
  KR_PROVIDES_KERNELS = 1,
  KR_PROVIDES_OPERATORS = 2,
  KR_PROVIDES_MODES = 3,
  KR_PROVIDES_TYPES = 4,
  KR_PROVIDES_KEYS = 5
};

typedef uint32_t kr_plugin_status;
enum {
  KR_PLUGIN_OK = 0,          /* loaded, or nothing is known against it */
  KR_PLUGIN_UNAVAILABLE = 1, /* its library is missing or did not start */
  KR_PLUGIN_INVALID = 2,     /* its manifest is broken */
  KR_PLUGIN_SHADOWED = 3,    /* others outrank it in its name, or in all that it provides */
  KR_PLUGIN_DISABLED = 4
};

typedef struct kr_plugin_info {
  uint32_t struct_size;
  kr_plugin_status status;
  const char* name;
  const char* version;
  const char* description;
  const char* reason; /* empty for KR_PLUGIN_OK */
  const char* manifest_path;
  const char* library_path;
  int32_t priority;
  uint32_t loaded;
} kr_plugin_info;

typedef uint32_t kr_route_kind;
enum {
  KR_ROUTE_NONE = 0,
  KR_ROUTE_NATIVE = 1,     /* a kernel for this device */
  KR_ROUTE_ANY_DEVICE = 2, /* a kernel for every device */
  KR_ROUTE_DECOMPOSED = 3,
  KR_ROUTE_FALLBACK = 4
};

/* The first candidate for an operator on a device, before any `prepare` has had its say. */
typedef struct kr_route {
  uint32_t struct_size;
  kr_route_kind kind;
  const char* plugin; /* lives as long as the process; empty for KR_ROUTE_NONE */
} kr_route;

/* A visitor runs on the thread that asked, and what it is shown is borrowed until it returns. */
typedef void (*kr_text_visitor)(void* user, const char* text);
typedef void (*kr_plugin_visitor)(void* user, const kr_plugin_info* plugin);
typedef void (*kr_operator_visitor)(void* user, const kr_operator* op);

#endif
