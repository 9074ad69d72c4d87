/* A host in plain C, for tests that need a process of their own. It does each of its arguments in
 * turn: "add", "plugins", "folders", "libraries", "ignore", "device=NAME" or "folder=PATH". */
#include <keyrail/keyrail.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const kr_api* kr;

static void check(kr_status status) {
  if (status != KR_OK) {
    printf("error: %s\n", kr->last_error()->message);
    exit(1);
  }
}

static kr_value call(const char* name, const kr_value* args, size_t count) {
  const kr_operator* op = NULL;
  kr_value result = {0};
  check(kr->find_operator(name, &op));
  check(kr->call(op, args, count, &result));
  return result;
}

static void add(void) {
  const int64_t sizes[] = {2};
  const kr_value full[] = {{KR_KIND_INT_LIST, 1, {.ints = sizes}},
                           {KR_KIND_FLOAT, 0, {.real = 1.5}}};
  kr_value x = call("aten::full", full, 2);
  const kr_value operands[] = {x, x};
  kr_value sum = call("aten::add.Tensor", operands, 2);
  const float* elements = sum.as.tensor->storage->handle;
  printf("sum: %g %g\n", elements[0], elements[1]);
  kr->value_release(&x);
  kr->value_release(&sum);
}

static void print_plugin(void* user, const kr_plugin_info* plugin) {
  (void)user;
  printf("plugin: %s status=%u %s\n", plugin->name, plugin->status, plugin->reason);
}

static void print_folder(void* user, const char* folder) {
  (void)user;
  printf("folder: %s\n", folder);
}

/* The plugins' libraries that are mapped, by file name. */
static void print_libraries(void) {
  char line[8192];
  FILE* maps = fopen("/proc/self/maps", "r");
  printf("libraries:");
  while (maps != NULL && fgets(line, sizeof(line), maps) != NULL) {
    const char* name = strstr(line, "/libkeyrail_");
    if (name != NULL && strstr(line, " r-xp ") != NULL) {
      printf(" %.*s", (int)strcspn(name + 1, "\n"), name + 1);
    }
  }
  printf(";\n");
  if (maps != NULL) {
    fclose(maps);
  }
}

int main(int argc, char** argv) {
  kr = kr_get_api();
  for (int i = 1; i < argc; ++i) {
    kr_device device;
    if (strcmp(argv[i], "add") == 0) {
      add();
    } else if (strcmp(argv[i], "plugins") == 0) {
      check(kr->list_plugins(print_plugin, NULL));
    } else if (strcmp(argv[i], "folders") == 0) {
      check(kr->list_search_folders(print_folder, NULL));
    } else if (strcmp(argv[i], "libraries") == 0) {
      print_libraries();
    } else if (strcmp(argv[i], "ignore") == 0) {
      check(kr->ignore_environment());
    } else if (strncmp(argv[i], "device=", 7) == 0) {
      check(kr->find_device(argv[i] + 7, &device));
    } else if (strncmp(argv[i], "folder=", 7) == 0) {
      check(kr->add_search_folder(argv[i] + 7));
    } else {
      return 2;
    }
  }
  return 0;
}
