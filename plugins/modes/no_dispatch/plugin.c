/* The three switches. Each is a set of keys that a thread excludes while it has entered it. */
#include <keyrail/modes.h>

static const struct {
  const char* name;
  kr_key_set excluded;
} switches[] = {
    {"no_dispatch", KR_KEY_DISPATCH_MODE | KR_KEY_WRAPPER},
    {"no_subclass", KR_KEY_OVERRIDE},
    {"no_function", KR_KEY_OVERRIDE | KR_KEY_FUNCTION_MODE},
};

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  const kr_modes_api* modes = api->extension(KR_MODES_EXTENSION);
  if (modes == NULL) {
    return api->fail(KR_ERROR_UNAVAILABLE, "this Keyrail lacks the extension \"modes\"");
  }
  kr_status status = KR_OK;
  for (size_t i = 0; status == KR_OK && i < sizeof(switches) / sizeof(*switches); ++i) {
    status = modes->add_switch(plugin, switches[i].name, switches[i].excluded);
  }
  return status;
}

KR_PLUGIN_ENTRY(start);
