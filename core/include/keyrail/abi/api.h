/* The core's function table. A host gets it from kr_get_api, and a plugin when it starts. */
#ifndef KEYRAIL_ABI_API_H
#define KEYRAIL_ABI_API_H

#include <keyrail/abi/backend.h>
#include <keyrail/abi/discovery.h>
#include <keyrail/abi/plugin.h>

/* The kernel honours any strides, so a destination need not have those that were declared. */
#define KR_RESULT_ANY_STRIDES (1U << 0)

struct kr_api {
  uint32_t struct_size;
  uint16_t abi_major;
  uint16_t abi_minor;
  const char* version; /* the release, such as "0.1.0" */
  /* The sized table of a named optional ability, or NULL. */
  const void* (*extension)(const char* name);

  /* ---- Errors ---- */

  /* Both copy their argument into the thread's last error, and return KR_FAILED. */
  kr_status (*fail)(kr_error_kind kind, const char* message);
  kr_status (*fail_with)(const kr_error* error);
  /* Valid until this thread's next call with a status, even if that succeeds. No field is NULL. */
  const kr_error* (*last_error)(void);
  /* Calls the handler on this thread, one at a time. It must not find, list, load or call. */
  void (*warn)(const char* message);
  /* There is one for the process, and `user` is borrowed until it is replaced. Once this returns,
   * the one before is not running. NULL restores the default, which writes to standard error. */
  void (*set_warning_handler)(kr_text_visitor handler, void* user);

  /* ---- Storage ---- */

  /* Uninitialised, on the scope's stream. `flags` are KR_STORAGE_ bits. */
  kr_status (*storage_allocate)(kr_device device, uint64_t nbytes, uint32_t flags,
                                kr_storage** out);
  /* Adopts a buffer. `release(owner)`, if given, runs when the last reference goes, also on
   * failure. On a device with streams, work on the buffer may still be queued then: `release`
   * orders its own free after that work, or waits for it. */
  kr_status (*storage_wrap)(kr_device device, void* handle, uint64_t nbytes, uint32_t flags,
                            kr_deleter release, void* owner, kr_storage** out);
  /* Like every `*_retain` and `*_release`, these do nothing for NULL. */
  void (*storage_retain)(kr_storage* storage);
  void (*storage_release)(kr_storage* storage);
  /* Queues a copy between any two devices. Leave the host's side alone until `synchronize`. */
  kr_status (*storage_copy)(kr_storage* target, uint64_t target_offset, kr_storage* source,
                            uint64_t source_offset, uint64_t nbytes);
  /* For whoever writes through the handle, outside a kernel: changes the version, so that what was
   * packed or worked out from the old elements is made again. Fails if it is read-only. */
  kr_status (*storage_note_write)(kr_storage* storage);
  /* Hangs `data` on the storage until it dies, under any address that the plugin owns. Returns what
   * is attached afterwards, borrowed: if the key was taken, that stays and `data` is released at
   * once, as it is when memory runs out. NULL `data` only looks the key up. */
  void* (*storage_attach)(kr_storage* storage, const void* key, void* data, kr_deleter release);

  /* ---- Tensors ---- */

  /* A strided tensor with new, uninitialised storage. */
  kr_status (*tensor_empty)(const kr_tensor_desc* desc, kr_tensor** out);
  /* A tensor over `storage`, which it retains: on its device, and checked to lie within it. NULL
   * makes a wrapper. */
  kr_status (*tensor_view)(const kr_tensor_desc* desc, kr_storage* storage, uint64_t byte_offset,
                           kr_tensor** out);
  void (*tensor_retain)(kr_tensor* tensor);
  void (*tensor_release)(kr_tensor* tensor);
  /* Gives `tensor` the storage, shape, dtype and layout of `source`, for every holder of it. It
   * keeps its type and attachments, and its names unless their count is now wrong. */
  kr_status (*tensor_assign)(kr_tensor* tensor, const kr_tensor* source);
  /* As storage_attach. */
  void* (*tensor_attach)(kr_tensor* tensor, const void* key, void* data, kr_deleter release);
  /* Sets or clears keys that plugins added. */
  void (*tensor_set_keys)(kr_tensor* tensor, kr_key_set keys, int on);
  /* NULL is the wildcard, and a count of 0 drops the names. Named tensors carry the key "names". */
  kr_status (*tensor_set_names)(kr_tensor* tensor, const char* const* names, size_t count);
  /* `tensor->names`, or NULL while this thread excludes that key. */
  const kr_names* (*tensor_names)(const kr_tensor* tensor);

  /* ---- Values ---- */

  /* Makes an owned deep copy, and does not release what `out` held. Tensors are shared. */
  kr_status (*value_copy)(const kr_value* value, kr_value* out);
  /* For an owned value. Leaves None behind. */
  void (*value_release)(kr_value* value);

  /* ---- Calls ---- */

  /* Loads the plugin for the name's namespace. A trailing ".default" is accepted. */
  kr_status (*find_operator)(const char* name, const kr_operator** out);
  /* Arguments past `count` take their defaults. See Note [Result slots]. Never declines. */
  kr_status (*call)(const kr_operator* op, const kr_value* args, size_t count, kr_value* results);
  /* For a mode, key or subclass, on the call's thread: passes its call on to the next step. `args`
   * has `call->argument_count` values. */
  kr_status (*proceed)(const kr_call* call, const kr_value* args, kr_value* results);
  /* For the same: runs the decomposition with the caller still active. Declines if none exists. */
  kr_status (*decompose)(const kr_call* call, const kr_value* args, kr_value* results);
  /* For a shape rule: states a result, with `call->device`. Where a kernel is to run, the core
   * keeps a destination that fits or allocates one. The rule itself never reads the slot. */
  kr_status (*declare_result)(const kr_call* call, kr_value* slot, const kr_tensor_desc* desc,
                              uint32_t flags);

  /* ---- The calling thread ---- */

  /* Never NULL. Borrowed until it is swapped out. */
  const kr_scope* (*scope)(void);
  /* Borrows `scope` until it is swapped out again, and returns the one before. NULL stands for the
   * defaults. */
  const kr_scope* (*swap_scope)(const kr_scope* scope);
  /* Keys that no call on this thread meets. */
  kr_key_set (*excluded_keys)(void);
  void (*set_excluded_keys)(kr_key_set keys);
  /* Keys that every call on this thread carries. */
  kr_key_set (*thread_keys)(void);
  /* Sets or clears those among them that plugins added. */
  void (*set_thread_keys)(kr_key_set keys, int on);

  /* ---- Modes ---- */

  /* `spec` is "NAME" or "NAME:key=value,...". `options` add to it, and may hold any text. */
  kr_status (*mode_create)(const char* spec, const kr_option* options, size_t count, kr_mode** out);
  /* A mode that the host implements itself. The core copies `name` and `instance`, and owns the
   * state from here: `destroy` also runs on failure. */
  kr_status (*mode_wrap)(const char* name, const kr_mode_instance* instance, kr_mode** out);
  void (*mode_retain)(kr_mode* mode);
  void (*mode_release)(kr_mode* mode);
  /* Lives as long as the mode. */
  const char* (*mode_name)(const kr_mode* mode);
  /* Enters it on this thread, whose stack holds a reference until it is left or the thread ends. */
  kr_status (*mode_push)(kr_mode* mode);
  /* Fails and changes nothing unless this thread entered `mode` last at its level. If the mode's
   * own `leave` fails, it is left all the same. */
  kr_status (*mode_pop)(kr_mode* mode);
  /* Stores up to `capacity` of this thread's modes, last entered first, and returns how many there
   * are. Each is borrowed until it is left. */
  size_t (*mode_stack)(kr_level level, kr_mode** out, size_t capacity);

  /* ---- Devices, keys and types. Finding one loads its plugin. ---- */

  /* "NAME" or "NAME:INDEX". NULL finds the host. */
  kr_status (*find_device)(const char* name, kr_device* out);
  /* At this core's full size. NULL for a device that never existed. */
  const kr_backend* (*backend)(kr_device device);
  /* Waits for the scope's stream on that device, and returns its deferred error. */
  kr_status (*synchronize)(kr_device device);
  /* A key's bit, like a type's number, is the same on every thread but not in another process. */
  kr_status (*find_key)(const char* name, kr_key_set* out);
  kr_status (*find_type)(const char* name, uint32_t* out);
  /* NULL for 0, and for a number that was never given out. */
  const kr_type_def* (*type)(uint32_t number);

  /* ---- Discovery. These take turns with a plugin that is starting, and so may wait. ---- */

  /* Searched before the standard folders, in the order added. */
  kr_status (*add_search_folder)(const char* path);
  /* Ignores the KEYRAIL_ variables and the user's folder. Fails once plugins have been sought. */
  kr_status (*ignore_environment)(void);
  /* An environment variable, as plugins should read one: NULL if it is unset or empty, if the host
   * has ruled the environment out, or if the process is privileged. Valid as getenv's result is. */
  const char* (*setting)(const char* name);
  /* These three read manifests only. Plugins come best first, provided names sorted. */
  kr_status (*list_search_folders)(kr_text_visitor visit, void* user);
  kr_status (*list_plugins)(kr_plugin_visitor visit, void* user);
  kr_status (*list_provided)(kr_provision what, kr_text_visitor visit, void* user);
  /* Loads the plugin for that namespace. Sorted by name. */
  kr_status (*list_operators)(const char* name_space, kr_operator_visitor visit, void* user);
  /* For calls whose leading dtype is among `dtypes`. The caller sets `out->struct_size`. */
  kr_status (*find_route)(const kr_operator* op, kr_device device, kr_dtype_set dtypes,
                          kr_route* out);
  /* Loads it now, or undoes unload_plugin. Reads the manifests again first. */
  kr_status (*load_plugin)(const char* name);
  /* Unregisters it until load_plugin. Its code stays, so its tensors and running calls are safe. */
  kr_status (*unload_plugin)(const char* name);
  /* Raised whenever what is registered changes. */
  uint64_t (*generation)(void);

  /* ---- Registration, during a plugin's `start`. It takes effect when that succeeds. ---- */

  kr_status (*add_operator)(kr_plugin* plugin, const kr_operator_def* def);
  kr_status (*add_kernel)(kr_plugin* plugin, const kr_kernel_def* def);
  /* Serves what nothing else does, on every device but the host. The best plugin's is the one. */
  kr_status (*add_fallback)(kr_plugin* plugin, kr_closure fallback);
  /* `first` receives the device with index 0. */
  kr_status (*add_backend)(kr_plugin* plugin, const kr_backend* backend, kr_device* first);
  kr_status (*add_mode)(kr_plugin* plugin, const kr_mode_def* def);
  kr_status (*add_key)(kr_plugin* plugin, const kr_key_def* def, kr_key_set* out);
  /* A host defines a type of its own, at any time, with a NULL `plugin`. Its handlers are called
   * only for its tensors and those of types derived from it. */
  kr_status (*add_type)(kr_plugin* plugin, const kr_type_def* def, uint32_t* out);
};

/* The one symbol that libkeyrail exports. It never fails. Plugins do not link to it. */
KR_EXPORT const kr_api* kr_get_api(void);

#endif
