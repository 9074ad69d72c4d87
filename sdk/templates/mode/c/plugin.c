/* The mode "acme". It counts the kernels that run while it is entered. */
#include <keyrail/keyrail.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const kr_api* kr;

typedef struct Counter {
  unsigned long long calls;
  unsigned long long limit;
} Counter;

/* Sees each call, one thread at a time. It may pass the call on, fill `results` itself, or fail.
 * `call->op` and `args` say what was called. */
static kr_status handle(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  Counter* counter = state;
  if (counter->limit != 0 && counter->calls == counter->limit) {
    return kr->fail(KR_ERROR_RUNTIME, "the limit on calls was reached");
  }
  ++counter->calls;
  return kr->proceed(call, args, results);
}

static kr_status leave(void* state) {
  const Counter* counter = state;
  fprintf(stderr, "acme: %llu calls\n", counter->calls);
  return KR_OK;
}

/* `options` are those of the manifest, with its defaults filled in. */
static kr_status create(void* state, const kr_option* options, size_t count,
                        kr_mode_instance* out) {
  (void)state;
  Counter initial = {0};
  for (size_t i = 0; i < count; ++i) {
    const char* value = options[i].value;
    if (strcmp(options[i].name, "limit") == 0) {
      if (value[0] == '\0' || value[strspn(value, "0123456789")] != '\0') {
        return kr->fail(KR_ERROR_VALUE, "acme:limit must be a whole number");
      }
      initial.limit = strtoull(value, NULL, 10);
    }
  }

  Counter* counter = malloc(sizeof(Counter));
  if (counter == NULL) {
    return kr->fail(KR_ERROR_MEMORY, "out of memory");
  }
  *counter = initial;
  out->level = KR_LEVEL_DISPATCH; /* KR_LEVEL_FUNCTION sees calls as they were written. */
  out->handler = (kr_closure){handle, counter};
  out->leave = leave;
  out->destroy = free;
  return KR_OK;
}

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  kr = api;
  const kr_mode_def mode = {.struct_size = sizeof(mode), .name = "acme", .create = create};
  return kr->add_mode(plugin, &mode);
}

KR_PLUGIN_ENTRY(start);
