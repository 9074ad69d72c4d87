/* A host in plain C, for c_api_test.cpp. */
#ifndef KEYRAIL_TESTS_C_HOST_H
#define KEYRAIL_TESTS_C_HOST_H

#include <keyrail/model.h>

/* Runs a model with one input and one output on its sample input, or with `count` 0 on none. */
KR_EXPORT kr_status run_from_c(const char* path, size_t count, kr_value* output);

/* Calls `total([x, x], scale=3)` of signatures.pt, with trees. */
KR_EXPORT kr_status call_from_c(const char* path, kr_tensor* x, kr_tree* result);

#endif
