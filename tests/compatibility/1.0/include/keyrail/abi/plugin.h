/* What a plugin can register. The core copies each descriptor and its strings, and keeps each
 * `state` for as long as the process lives. */
#ifndef KEYRAIL_ABI_PLUGIN_H
#define KEYRAIL_ABI_PLUGIN_H

#include <keyrail/abi/call.h>

typedef struct kr_api kr_api;
/* A plugin that is starting. Valid on that thread, until its `start` returns. */
typedef struct kr_plugin kr_plugin;
/* A reference-counted instance of a mode. */
typedef struct kr_mode kr_mode;

/* The one symbol that a plugin exports, under the name `kr_plugin_entry`. */
typedef struct kr_entry {
  uint32_t struct_size;
  /* What it was built against. */
  uint16_t abi_major;
  uint16_t abi_minor;
  /* Registers what the manifest promises, and may keep `api`. After a failure nothing stays
   * registered. It may run again, as after a failure, and no mode sees its calls. Plugins start one
   * at a time, so it must not wait for another thread that finds something in the registry. */
  kr_status (*start)(const kr_api* api, kr_plugin* plugin);
  /* All that it knows of. Its kernels are passed over for a call that involves any other. */
  kr_dtype_set dtypes;
  kr_kind_set kinds;
} kr_entry;

#define KR_PLUGIN_ENTRY(start)                                                     \
  KR_EXPORT const kr_entry kr_plugin_entry;                                        \
  const kr_entry kr_plugin_entry = {sizeof(kr_entry), KR_ABI_MAJOR,  KR_ABI_MINOR, \
                                    (start),          KR_ALL_DTYPES, KR_ALL_KINDS}

typedef struct kr_operator_def {
  uint32_t struct_size;
  uint32_t flags;
  /* In ATen's syntax, with a namespace that the manifest lists under `operators`. */
  const char* schema;
  /* Checks the arguments and calls kr_api.declare_result for each result. It reads no elements.
   * It declines when the arguments are valid but not yet in the form that kernels are promised. */
  kr_closure shape_rule;
  /* Runs when the shape rule declines: brings the arguments into that form and calls again. */
  kr_closure adapter;
  /* The operator in terms of others, for devices with no kernel for it. */
  kr_closure decomposition;
} kr_operator_def;

/* What `prepare` worked out. It serves any call with the same sizes, strides, dtypes, layouts,
 * constants and other arguments, on several threads at once. The core releases it after the last.
 */
typedef struct kr_prepared {
  void* data;
  kr_deleter release; /* may be NULL */
} kr_prepared;

/* Takes tensors in its backend's own layouts. Other kernels get them unpacked. */
#define KR_KERNEL_TAKES_LAYOUTS (1U << 0)
/* Once it has run a call, running that call again on one thread allocates nothing, takes no lock,
 * loads nothing and logs nothing, unless it fails. Its `prepare` may do all of these, and declines
 * the calls for which `run` would. */
#define KR_KERNEL_REAL_TIME (1U << 1)

typedef struct kr_kernel_def {
  uint32_t struct_size;
  uint32_t flags;
  /* The schema that it was written for. Arguments added since are dropped while they are at their
   * defaults; otherwise the kernel is passed over. */
  const char* schema;
  /* NULL for a kernel that serves every device, as a view does. It ranks below a device's own. */
  const char* device;
  /* The leading dtypes that it takes. 0 stands for the real ones, or for all if it serves every
   * device. The leading dtype is that of `self` (or of the first Tensor argument), else of the next
   * argument that holds a tensor, else of the result. */
  kr_dtype_set dtypes;
  /* May not decline. */
  kr_closure run;
  /* Optional, and a kernel's one chance to decline. It has no side effects, and reads no elements
   * but those of constants. It gets `run.state`, and a zeroed `out`. */
  kr_status (*prepare)(void* state, const kr_call* call, const kr_value* args,
                       const kr_value* results, kr_prepared* out);
} kr_kernel_def;

typedef uint32_t kr_level;
enum {
  KR_LEVEL_FUNCTION = 0, /* sees operators as the caller wrote them */
  KR_LEVEL_DISPATCH = 1, /* sees the kernels that really run */
  KR_LEVEL_SWITCH = 2    /* sees nothing, and excludes keys: see <keyrail/modes.h> */
};

/* Without this, calls from several threads enter the handler one at a time. */
#define KR_MODE_THREAD_SAFE (1U << 0)
/* For a dispatch mode: a call may write its result over an argument, as `relu` does for `relu_`.
 * While a mode without this is entered, such a call makes a new tensor, which is then copied. */
#define KR_MODE_ALLOWS_IN_PLACE (1U << 1)

typedef struct kr_mode_instance {
  uint32_t struct_size;
  uint32_t flags;
  kr_level level;
  uint32_t reserved;
  kr_closure handler;
  /* Optional. Runs each time the mode is left: the place to flush or report. It takes turns with
   * the handler, unless that is thread-safe. */
  kr_status (*leave)(void* state);
  /* Optional. Gets `handler.state`, as `leave` does, when the last reference to the mode goes. */
  kr_deleter destroy;
} kr_mode_instance;

typedef struct kr_option {
  const char* name;
  const char* value;
} kr_option;

typedef struct kr_mode_def {
  uint32_t struct_size;
  uint32_t reserved;
  const char* name;
  void* state;
  /* `options` were checked against the manifest, and hold its defaults. `out` arrives zeroed, with
   * the core's `struct_size`: write only the fields that it has. */
  kr_status (*create)(void* state, const kr_option* options, size_t count, kr_mode_instance* out);
} kr_mode_def;

/* A step between function overrides and the choice of a kernel. */
typedef struct kr_key_def {
  uint32_t struct_size;
  uint32_t reserved;
  const char* name;
  /* Keys that this one runs before and after, if they are ever loaded. Either may be NULL. */
  const char* before;
  const char* after;
  /* Runs with its own key off. Declining passes the call on. */
  kr_closure handler;
} kr_key_def;

/* A tensor subclass. */
typedef struct kr_type_def {
  uint32_t struct_size;
  uint32_t base; /* the type that it derives from, or 0 */
  const char* name;
  /* Optional. Sees calls on its tensors as the caller wrote them. */
  kr_closure override;
  /* Makes it a wrapper, which has no storage: runs in place of the kernel. */
  kr_closure dispatch;
  /* Operators that `dispatch` takes whole. For the others it sees the decomposition. */
  const char* const* operators;
  size_t operator_count;
} kr_type_def;

#endif
