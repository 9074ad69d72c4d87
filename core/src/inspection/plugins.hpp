// Folders, manifests and libraries, as visitors are shown them. Visitors run outside the registry's
// lock, since they may wait for other threads.
#pragma once

#include <keyrail/inspect.h>

namespace keyrail::core {

void show_folders(kr_folder_visitor visit, void* user);
void show_plugins(kr_plugin_visitor visit, void* user);
void show_manifests(kr_manifest_visitor visit, void* user);
void show_trial(const char* manifest, kr_trial_visitor visit, void* user);

}  // namespace keyrail::core
