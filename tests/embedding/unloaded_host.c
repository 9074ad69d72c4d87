/* A program that does not link to Keyrail. It loads a host, uses it and unloads it, again and
 * again, and goes on with the tensors that the host gave it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "guest.h"

static void expect(int holds, const char* what) {
  if (!holds) {
    fprintf(stderr, "wrong: %s\n", what);
    abort();
  }
}

static void use_and_release(const kr_api* kr, kr_tensor* tensor) {
  const kr_operator* neg = NULL;
  const kr_value input = {.kind = KR_KIND_TENSOR, .as.tensor = tensor};
  kr_value result = {0};
  expect(
      kr->find_operator("aten::neg", &neg) == KR_OK && kr->call(neg, &input, 1, &result) == KR_OK,
      "a call");
  const float* negated = result.as.tensor->storage->handle;
  expect(negated[0] == -2 && negated[1] == -3, "the elements of a tensor that was kept");
  kr->value_release(&result);
  kr->tensor_release(tensor);
}

static void* load_use_and_unload(void* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  expect(library != NULL, dlerror());
  void (*run)(struct Keepsakes*) = NULL;
  *(void**)&run = dlsym(library, "guest_run");
  struct Keepsakes kept;
  run(&kept);
  dlclose(library);
  expect(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == NULL, "the host is still loaded");

  for (size_t i = 0; i < sizeof(kept.tensors) / sizeof(kept.tensors[0]); ++i) {
    use_and_release(kept.api, kept.tensors[i]);
  }
  kept.api->warn("this one goes to standard error");
  return NULL;
}

int main(int argc, char** argv) {
  expect(argc == 2, "usage: test_unloaded_host LIBRARY");
  for (int round = 0; round < 3; ++round) {
    /* This thread ends after the host has gone. */
    pthread_t thread;
    expect(pthread_create(&thread, NULL, load_use_and_unload, argv[1]) == 0, "a new thread");
    pthread_join(thread, NULL);
    load_use_and_unload(argv[1]);
  }
  return 0;
}
