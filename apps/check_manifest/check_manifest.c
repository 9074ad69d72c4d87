/* Fails a plugin's build unless the loader accepts its manifest, and that names its library. */
#include <keyrail/inspect.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Check {
  /* With no links in it, as the loader resolves a library against it. */
  char manifest[PATH_MAX];
  size_t folder_length;
  const char* library_name;
  int seen;
  int passed;
} Check;

static int names_the_library(const Check* check, const char* library_path) {
  return strncmp(library_path, check->manifest, check->folder_length) == 0 &&
         strcmp(library_path + check->folder_length, check->library_name) == 0;
}

static void judge(void* user, const kr_manifest_info* manifest) {
  Check* check = user;
  const kr_plugin_info* plugin = manifest->plugin;
  char path[PATH_MAX];
  if (realpath(plugin->manifest_path, path) == NULL || strcmp(path, check->manifest) != 0) {
    return;
  }
  check->seen = 1;
  for (size_t i = 0; i < manifest->unknown_keys.count; ++i) {
    fprintf(stderr, "warning: %s: this Keyrail ignores the key \"%s\"\n", path,
            manifest->unknown_keys.items[i]);
  }
  if (plugin->status == KR_PLUGIN_INVALID) {
    fprintf(stderr, "error: %s: %s\n", path, plugin->reason);
  } else if (!names_the_library(check, plugin->library_path)) {
    fprintf(stderr, "error: %s: \"library\" must be \"%s\", which is what is built\n", path,
            check->library_name);
  } else {
    check->passed = 1;
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: keyrail-check-manifest MANIFEST LIBRARY_NAME\n");
    return 2;
  }
  Check check = {.library_name = argv[2]};
  if (realpath(argv[1], check.manifest) == NULL) {
    perror(argv[1]);
    return 1;
  }
  check.folder_length = strrchr(check.manifest, '/') + 1 - check.manifest;
  char folder[PATH_MAX] = {0};
  memcpy(folder, check.manifest, check.folder_length);

  const kr_api* kr = kr_get_api();
  const kr_inspect_api* inspect = kr->extension(KR_INSPECT_EXTENSION);
  if (kr->ignore_environment() != KR_OK || kr->add_search_folder(folder) != KR_OK ||
      inspect->list_manifests(judge, &check) != KR_OK) {
    fprintf(stderr, "error: %s\n", kr->last_error()->message);
  } else if (!check.seen) {
    fprintf(stderr, "error: %s: a manifest's name is NAME.keyrail.json\n", check.manifest);
  }
  return check.passed ? 0 : 1;
}
