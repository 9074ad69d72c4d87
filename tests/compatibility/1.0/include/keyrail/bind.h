/* The extension "bind": a call that is checked and routed once, and then run many times. */
#ifndef KEYRAIL_BIND_H
#define KEYRAIL_BIND_H

#include <keyrail/keyrail.h>

#define KR_BIND_EXTENSION "bind"

/* A kernel, with its arguments, its results and what its `prepare` worked out. Whoever bound it
 * owns it, and gives it to `release`. */
typedef struct kr_binding {
  uint32_t struct_size;
  /* The kernel's KR_KERNEL_ bits. */
  uint32_t flags;
  const char* plugin;
  /* What the last run left in the result slots, borrowed until the next. */
  const kr_value* results;
} kr_binding;

typedef struct kr_bind_api {
  uint32_t struct_size;
  uint32_t reserved;

  /* Makes the choice for a full set of arguments and for a destination in each result's slot. It
   * copies both arrays, and holds their tensors. Declines unless the choice is a kernel of the
   * device, the shape rule takes each destination, and no tensor carries a key. */
  kr_status (*bind)(const kr_operator* op, const kr_value* args, const kr_value* results,
                    kr_binding** out);
  /* Runs the kernel in this thread's scope, on the elements that the tensors have now. No mode sees
   * it. The binding is out of date once a constant is written or kr_api.generation changes. One
   * thread at a time may run it. KR_DECLINED means that the kernel ran, but left other tensors
   * than the destinations in `results`. */
  kr_status (*run)(kr_binding* binding);
  void (*release)(kr_binding* binding);

  /* Gives a storage from kr_api.storage_wrap another buffer of its size, so that bindings can work
   * on other memory. Nothing may be using it. */
  void (*redirect)(kr_storage* storage, void* handle);
  /* How many tensors and others hold it. Only 1 is sure to last, since then no other thread can. */
  uint64_t (*storage_references)(const kr_storage* storage);
} kr_bind_api;

static_assert(offsetof(kr_binding, results) == 16, "kr_binding.results");
static_assert(offsetof(kr_bind_api, bind) == 8, "kr_bind_api.bind");
static_assert(offsetof(kr_bind_api, storage_references) == 40, "kr_bind_api.storage_references");

#endif
