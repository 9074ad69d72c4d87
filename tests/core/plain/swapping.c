/* A running C host loads a plugin that has just appeared, replaces it with a new build at the same
 * path, and unloads it. Its arguments are the two builds of tests/support/swappable. */
#define _GNU_SOURCE  // NOLINT(readability-identifier-naming)
#include <keyrail/inspect.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const kr_api* kr;

#define EXPECT(condition) expect((condition), #condition, __LINE__)

static void expect(int holds, const char* condition, int line) {
  if (!holds) {
    printf("line %d: %s\nlast error: %s\n", line, condition, kr->last_error()->message);
    exit(1);
  }
}

static kr_value call(const char* name, const kr_value* args, size_t count) {
  const kr_operator* op = NULL;
  kr_value result = {0};
  EXPECT(kr->find_operator(name, &op) == KR_OK);
  EXPECT(kr->call(op, args, count, &result) == KR_OK);
  return result;
}

static kr_value npu(void) {
  kr_value device = {KR_KIND_DEVICE, 0, {0}};
  EXPECT(kr->find_device("npu", &device.as.device) == KR_OK);
  return device;
}

/* What the device of `x` makes of its one element. */
static double negated(kr_value x) {
  kr_value result = call("aten::neg", &x, 1);
  const double number = call("aten::item", &result, 1).as.real;
  kr->value_release(&result);
  return number;
}

static void count_fills(void* count, const kr_fallback_info* fallback) {
  if (strcmp(fallback->op->name, "aten::fill_.Scalar") == 0) {
    *(uint64_t*)count += fallback->calls;
  }
}

static void install(const char* build) {
  EXPECT(symlink(build, "next.so") == 0 && rename("next.so", "npu.so") == 0);
}

int main(int argc, char** argv) {
  char folder[] = "swapping-XXXXXX";
  kr = kr_get_api();
  const kr_inspect_api* inspect = kr->extension(KR_INSPECT_EXTENSION);
  EXPECT(argc == 3 && mkdtemp(folder) != NULL);
  EXPECT(kr->ignore_environment() == KR_OK && kr->add_search_folder(folder) == KR_OK);
  EXPECT(chdir(folder) == 0);
  EXPECT(kr->load_plugin("npu") == KR_FAILED);

  FILE* manifest = fopen("npu.keyrail.json", "w");
  EXPECT(manifest != NULL);
  fputs("{\"manifest_version\": 1, \"name\": \"npu\", \"version\": \"1\", \"abi\": \"1.0\",",
        manifest);
  fputs("\"library\": \"npu.so\", \"provides\": {\"devices\": [\"npu\"]}}", manifest);
  fclose(manifest);
  install(argv[1]);
  EXPECT(kr->load_plugin("npu") == KR_OK);
  const kr_value full[] = {
      {KR_KIND_INT_LIST, 0, {0}}, {KR_KIND_FLOAT, 0, {.real = 5}}, {0}, {0}, npu()};
  kr_value old = call("aten::full", full, 5);
  EXPECT(negated(old) == -5);
  uint64_t fills = 0;
  EXPECT(inspect->list_fallbacks(count_fills, &fills) == KR_OK && fills == 1);

  install(argv[2]);
  EXPECT(kr->load_plugin("npu") == KR_OK);
  const kr_value move[] = {old, {0}, {0}, npu()};
  kr_value moved = call("aten::_to_copy", move, 4);
  EXPECT(negated(old) == -5 && negated(moved) == -10);

  kr_device gone;
  EXPECT(kr->unload_plugin("npu") == KR_OK && kr->find_device("npu", &gone) == KR_FAILED);
  EXPECT(negated(moved) == -10);
  kr->value_release(&old);
  kr->value_release(&moved);
  EXPECT(unlink("npu.so") == 0 && unlink("npu.keyrail.json") == 0);
  EXPECT(chdir("..") == 0 && rmdir(folder) == 0);
  return 0;
}
