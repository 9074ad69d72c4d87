/* What test.c is written with. The first check that fails ends the program. */
#ifndef EXPECT_H
#define EXPECT_H

#include <keyrail/keyrail.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect((condition), #condition, __FILE__, __LINE__)

static inline void expect(int holds, const char* condition, const char* file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: expected %s\nlast error: %s\n", file, line, condition,
            kr_get_api()->last_error()->message);
    exit(1);
  }
}

/* A new float32 vector on the host. */
static inline kr_value floats(const float* elements, int64_t count) {
  kr_tensor_desc desc = {
      .struct_size = sizeof(desc), .dtype = KR_FLOAT32, .ndim = 1, .sizes = &count};
  kr_value vector = {.kind = KR_KIND_TENSOR};
  EXPECT(kr_get_api()->find_device(NULL, &desc.device) == KR_OK);
  EXPECT(kr_get_api()->tensor_empty(&desc, &vector.as.tensor) == KR_OK);
  memcpy(vector.as.tensor->storage->handle, elements, count * sizeof(float));
  return vector;
}

/* Calls an operator that has one result. */
static inline kr_status call(const char* name, const kr_value* args, size_t count, kr_value* out) {
  const kr_operator* op = NULL;
  EXPECT(kr_get_api()->find_operator(name, &op) == KR_OK);
  return kr_get_api()->call(op, args, count, out);
}

/* Whether a contiguous float32 tensor, on any device, has just these elements. */
static inline int holds(kr_value value, const float* elements, int64_t count) {
  const kr_api* kr = kr_get_api();
  const kr_tensor* tensor = value.as.tensor;
  kr_value copy = floats(elements, count);
  kr_storage* host = copy.as.tensor->storage;
  memset(host->handle, 0xff, host->nbytes);
  EXPECT(kr->storage_copy(host, 0, tensor->storage, tensor->byte_offset, host->nbytes) == KR_OK);
  EXPECT(kr->synchronize(tensor->device) == KR_OK);
  int same = tensor->numel == count;
  for (int64_t i = 0; i < count; ++i) {
    same = same && ((const float*)host->handle)[i] == elements[i];
  }
  kr->value_release(&copy);
  return same;
}

#endif
