#ifndef KEYRAIL_TESTS_GUEST_H
#define KEYRAIL_TESTS_GUEST_H

#include <keyrail/keyrail.h>

/* What a host that is a plugin leaves to the program that loaded it. */
struct Keepsakes {
  const kr_api* api;
  /* Each holds the floats 2 and 3: a model's mapped weight, its result, and the host's own type. */
  kr_tensor* tensors[3];
};

#endif
