/* A plugin that links to a vendor's driver. */
#include <keyrail/keyrail.h>

int driver_open(void);

static kr_status start(const kr_api* api, kr_plugin* plugin) {
  (void)api, (void)plugin;
  return driver_open();
}

KR_PLUGIN_ENTRY(start);
