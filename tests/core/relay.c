/* A plugin that hands its start to the test program, so that a test can write its plugin in place.
 * Each copy of this library is told apart by its path. */
#define _GNU_SOURCE  // NOLINT(readability-identifier-naming)
#include <keyrail/keyrail.h>

#include <dlfcn.h>

kr_status relay_start(const char* library, kr_plugin* plugin);

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  static const char here = 0;
  Dl_info self;
  if (dladdr(&here, &self) == 0) {
    return api->fail(KR_ERROR_RUNTIME, "the relay cannot find its own file");
  }
  return relay_start(self.dli_fname, plugin);
}

KR_PLUGIN_ENTRY(start);
