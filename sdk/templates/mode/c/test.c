#include "expect.h"

int main(void) {
  const kr_api* kr = kr_get_api();
  kr_value x = floats((float[]){1, -2}, 2);
  kr_mode* mode = NULL;
  EXPECT(kr->mode_create("acme:limit=many", NULL, 0, &mode) == KR_FAILED);
  EXPECT(kr->mode_create("acme:limit=1", NULL, 0, &mode) == KR_OK);
  EXPECT(kr->mode_push(mode) == KR_OK);

  /* The first call is passed on, and the second is one too many. */
  kr_value y = {0};
  EXPECT(call("aten::neg", &x, 1, &y) == KR_OK);
  EXPECT(holds(y, (float[]){-1, 2}, 2));
  kr->value_release(&y);
  EXPECT(call("aten::neg", &x, 1, &y) == KR_FAILED);
  EXPECT(strcmp(kr->last_error()->message, "the limit on calls was reached") == 0);

  EXPECT(kr->mode_pop(mode) == KR_OK);
  kr->mode_release(mode);
  kr->value_release(&x);
  return 0;
}
