#include "expect.h"

static kr_value wrap(kr_value x, const char* unit) {
  const kr_value name = {.kind = KR_KIND_STRING, .size = strlen(unit), .as.string = unit};
  kr_value wrapped = {0};
  EXPECT(call("acme::wrap", (kr_value[]){x, name}, 2, &wrapped) == KR_OK);
  return wrapped;
}

int main(void) {
  const kr_api* kr = kr_get_api();
  uint32_t type = 0;
  EXPECT(kr->find_type("acme", &type) == KR_OK);
  kr_value x = floats((float[]){1, 2}, 2);
  kr_value metres = wrap(x, "m");
  kr_value seconds = wrap(x, "s");

  /* A result keeps the type. */
  kr_value sum = {0};
  EXPECT(call("aten::add.Tensor", (kr_value[]){metres, metres}, 2, &sum) == KR_OK);
  EXPECT(sum.as.tensor->type == type && holds(sum, (float[]){2, 4}, 2));

  /* It keeps the unit too. */
  kr_value mixed = {0};
  EXPECT(call("aten::add.Tensor", (kr_value[]){sum, seconds}, 2, &mixed) == KR_FAILED);
  EXPECT(strcmp(kr->last_error()->message, "the units differ") == 0);

  kr->value_release(&sum);
  kr->value_release(&seconds);
  kr->value_release(&metres);
  kr->value_release(&x);
  return 0;
}
