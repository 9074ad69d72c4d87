/* The extension "inspect": what the core knows of plugins, kernels and the way that calls go.
 *
 *   const kr_inspect_api* inspect = api->extension(KR_INSPECT_EXTENSION);
 *
 * What a visitor is shown is borrowed until it returns, and no string in it is NULL unless its
 * comment says so. Visitors run on the thread that asked. Paths, and texts that quote them, need
 * not be UTF-8. The wording of a reason is for people, and may change. */
#ifndef KEYRAIL_INSPECT_H
#define KEYRAIL_INSPECT_H

#include <keyrail/keyrail.h>

#define KR_INSPECT_EXTENSION "inspect"

typedef struct kr_texts {
  const char* const* items;
  size_t count;
} kr_texts;

/* ---- Folders and manifests ---- */

typedef struct kr_folder_info {
  uint32_t struct_size;
  uint32_t exists;
  const char* path;
  /* Why it cannot be read, or empty. One that merely does not exist has no fault. */
  const char* fault;
  uint64_t manifest_count;
} kr_folder_info;

/* One name under a manifest's `provides`. */
typedef struct kr_claim {
  uint32_t struct_size;
  kr_provision what;
  const char* name;
  /* Whether this is the plugin that would be tried for it. */
  uint32_t wins;
  uint32_t reserved;
  /* Whom it beat or lost to, and by which rule. Empty if there was no contest. */
  const char* reason;
} kr_claim;

typedef struct kr_option_info {
  uint32_t struct_size;
  uint32_t reserved;
  const char* mode;
  const char* name;
  const char* description;
  const char* default_value; /* NULL for none */
  kr_texts choices;
} kr_option_info;

/* For an invalid manifest, what could still be read. */
typedef struct kr_manifest_info {
  uint32_t struct_size;
  uint16_t abi_major;
  uint16_t abi_minor;
  const kr_plugin_info* plugin;
  const char* host_device;
  kr_texts requirements;
  const kr_claim* const* claims;
  size_t claim_count;
  const kr_option_info* const* options;
  size_t option_count;
  /* Keys that this version ignores, such as "provides.kernel". */
  kr_texts unknown_keys;
} kr_manifest_info;

/* ---- Libraries ---- */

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

/* What a library did when it was started. After a failure, what it had registered until then. */
typedef struct kr_trial {
  uint32_t struct_size;
  /* What it was built against. Both are 0 if it could not be loaded. */
  uint16_t abi_major;
  uint16_t abi_minor;
  /* Why it did not load or start, or empty. */
  const char* failure;
  /* Each way in which it differs from its manifest. Any of them keeps it from being used. */
  kr_texts mismatches;
  /* Index 0 of each backend, for kr_api.backend. */
  const kr_device* devices;
  size_t device_count;
  const kr_kernel_info* const* kernels;
  size_t kernel_count;
  kr_texts operators;
  kr_texts modes;
  kr_texts types;
  kr_texts keys;
} kr_trial;

/* ---- Calls ---- */

typedef uint32_t kr_step_kind;
enum {
  KR_STEP_FUNCTION_MODE = 0,
  KR_STEP_OVERRIDE = 1,
  KR_STEP_KEY = 2,
  KR_STEP_SHAPE_RULE = 3,
  KR_STEP_ADAPTER = 4,
  KR_STEP_PASSED_OVER = 5, /* a kernel that does not take the call */
  KR_STEP_UNPACKING = 6,   /* of arguments in a backend's own layouts */
  KR_STEP_DECOMPOSITION = 7,
  KR_STEP_DISPATCH_MODE = 8,
  KR_STEP_WRAPPER = 9,
  KR_STEP_KERNEL = 10,
  KR_STEP_FALLBACK = 11
};

typedef struct kr_step {
  uint32_t struct_size;
  kr_step_kind kind;
  const kr_operator* op;
  kr_device device;
  /* Only for comparing: the calls that a handler or a decomposition makes lie deeper than it. */
  uint32_t depth;
  /* Both NULL in `list_steps`. */
  const kr_call* call;
  const kr_value* args;
  /* The call's leading dtype, if it has one. In `list_steps`, those that can get here. */
  kr_dtype_set dtypes;
  const char* plugin;
  /* That of the mode, key or type, or of the kernel's device. Otherwise empty. */
  const char* name;
  /* Why a kernel is passed over, or might be. Otherwise empty. */
  const char* reason;
} kr_step;

/* The calls of one operator that fell back from one device, for one reason. */
typedef struct kr_fallback_info {
  uint32_t struct_size;
  kr_device device;
  const kr_operator* op;
  /* The leading dtypes that a kernel would have had to take. */
  kr_dtype_set dtypes;
  const char* reason;
  uint64_t calls;
  /* The copies and the work on the host, but not the wait for the device's earlier work. */
  uint64_t nanoseconds;
  /* In the tensors that went in and came out. */
  uint64_t bytes;
} kr_fallback_info;

typedef void (*kr_folder_visitor)(void* user, const kr_folder_info* folder);
typedef void (*kr_manifest_visitor)(void* user, const kr_manifest_info* manifest);
typedef void (*kr_kernel_visitor)(void* user, const kr_kernel_info* kernel);
typedef void (*kr_trial_visitor)(void* user, const kr_trial* trial);
typedef void (*kr_step_visitor)(void* user, const kr_step* step);
typedef void (*kr_fallback_visitor)(void* user, const kr_fallback_info* fallback);

typedef struct kr_inspect_api {
  uint32_t struct_size;
  uint32_t reserved;

  /* A device's own kernels, from every plugin: by operator name, and then in the order tried. */
  kr_status (*list_kernels)(kr_device device, kr_kernel_visitor visit, void* user);
  /* What kr_api.find_device takes for this backend: its name, or "NAME~NUMBER" while that name
   * means another or none. Lives as long as the process. NULL for a device that never existed. */
  const char* (*device_name)(kr_device device);

  /* ---- Plugins. One is named by the path of its manifest, in a folder that is searched. ---- */

  /* These two load no library. Folders come in the order searched, manifests best first. */
  kr_status (*list_folders)(kr_folder_visitor visit, void* user);
  kr_status (*list_manifests)(kr_manifest_visitor visit, void* user);
  /* Starts a library, after those that it requires, but puts nothing of it into service. It may
   * crash or hang, and will be started again when it is used, so this is for a child process. */
  kr_status (*try_plugin)(const char* manifest, kr_trial_visitor visit, void* user);
  /* Takes a plugin that is not loaded to have failed for this reason, so that it gives way. */
  kr_status (*rule_out)(const char* manifest, const char* reason);

  /* ---- Calls ---- */

  /* The steps that a call on plain tensors could meet, under this thread's modes and keys. */
  kr_status (*list_steps)(const kr_operator* op, kr_device device, kr_step_visitor visit,
                          void* user);
  /* Shows each step of this thread's calls just before it is taken, until `visit` is set to NULL.
   * `user` is borrowed until then. The visitor's own calls are not shown. */
  void (*trace)(kr_step_visitor visit, void* user);
  /* What has fallen back on any thread, under any policy, costliest first. */
  kr_status (*list_fallbacks)(kr_fallback_visitor visit, void* user);
  void (*clear_fallbacks)(void);
} kr_inspect_api;

static_assert(offsetof(kr_folder_info, manifest_count) == 24, "kr_folder_info.manifest_count");
static_assert(offsetof(kr_claim, reason) == 24, "kr_claim.reason");
static_assert(offsetof(kr_option_info, choices) == 40, "kr_option_info.choices");
static_assert(offsetof(kr_manifest_info, unknown_keys) == 72, "kr_manifest_info.unknown_keys");
static_assert(offsetof(kr_kernel_info, prepares) == 44, "kr_kernel_info.prepares");
static_assert(offsetof(kr_trial, keys) == 112, "kr_trial.keys");
static_assert(offsetof(kr_step, reason) == 64, "kr_step.reason");
static_assert(offsetof(kr_fallback_info, bytes) == 48, "kr_fallback_info.bytes");
static_assert(offsetof(kr_inspect_api, list_kernels) == 8, "kr_inspect_api.list_kernels");
static_assert(offsetof(kr_inspect_api, clear_fallbacks) == 80, "kr_inspect_api.clear_fallbacks");

#endif
