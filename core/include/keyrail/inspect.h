/* The extension "inspect": what the core knows of plugins, kernels and the way that calls go.
 *
 *   const kr_inspect_api* inspect = api->extension(KR_INSPECT_EXTENSION);
 *
 * What a visitor is shown is borrowed until it returns, and no string in it is NULL. Paths, and
 * texts that quote them, need not be UTF-8. */
#ifndef KEYRAIL_INSPECT_H
#define KEYRAIL_INSPECT_H

#include <keyrail/keyrail.h>

#define KR_INSPECT_EXTENSION "inspect"

typedef struct kr_kernel_info {
  uint32_t struct_size;
  uint32_t flags; /* KR_KERNEL_ bits */
  const kr_operator* op;
  const char* plugin;
  /* The device's name. Empty for a kernel that serves every device. */
  const char* device;
  kr_dtype_set dtypes;
  /* That of the schema that it was written for. */
  uint32_t argument_count;
  /* Whether it has a `prepare`, and so may decline. */
  uint32_t prepares;
} kr_kernel_info;

typedef void (*kr_kernel_visitor)(void* user, const kr_kernel_info* kernel);

typedef struct kr_inspect_api {
  uint32_t struct_size;
  uint32_t reserved;

  /* A device's own kernels, from every plugin: by operator name, and then in the order tried. */
  kr_status (*list_kernels)(kr_device device, kr_kernel_visitor visit, void* user);
} kr_inspect_api;

static_assert(offsetof(kr_kernel_info, prepares) == 44, "kr_kernel_info.prepares");
static_assert(offsetof(kr_inspect_api, list_kernels) == 8, "kr_inspect_api.list_kernels");

#endif
