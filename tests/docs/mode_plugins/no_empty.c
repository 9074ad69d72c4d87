#include <keyrail/keyrail.h>

static const kr_api* kr;

static kr_status handle(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  (void)state;
  for (uint32_t i = 0; i < call->argument_count; ++i) {
    if (args[i].kind == KR_KIND_TENSOR && args[i].as.tensor->numel == 0) {
      return kr->fail(KR_ERROR_VALUE, "an argument has no elements");
    }
  }
  return kr->proceed(call, args, results);
}

static kr_status create(void* state, const kr_option* given, size_t count, kr_mode_instance* out) {
  (void)state, (void)given, (void)count;
  out->level = KR_LEVEL_FUNCTION;
  out->flags = KR_MODE_THREAD_SAFE;
  out->handler.function = handle;
  return KR_OK;
}

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  const kr_mode_def def = {.struct_size = sizeof(def), .name = "no_empty", .create = create};
  kr = api;
  return kr->add_mode(plugin, &def);
}

KR_PLUGIN_ENTRY(start);
