#include "expect.h"

int main(void) {
  const kr_api* kr = kr_get_api();
  kr_value device = {.kind = KR_KIND_DEVICE};
  EXPECT(kr->find_device("acme", &device.as.device) == KR_OK);

  /* What is copied to the device comes back. */
  kr_value on_host = floats((float[]){-1, 2, -3}, 3);
  const kr_value float32 = {.kind = KR_KIND_DTYPE, .as.integer = KR_FLOAT32};
  kr_value x = {0};
  EXPECT(call("aten::to.device", (kr_value[]){on_host, device, float32}, 3, &x) == KR_OK);
  EXPECT(x.as.tensor->device.backend == device.as.device.backend);
  EXPECT(holds(x, (float[]){-1, 2, -3}, 3));

  /* An operator runs whether or not it has a kernel. */
  kr_value magnitude = {0};
  EXPECT(call("aten::abs", &x, 1, &magnitude) == KR_OK);
  EXPECT(holds(magnitude, (float[]){1, 2, 3}, 3));

  /* One that has a kernel needs no help from the host. */
  const kr_scope strict = {.struct_size = sizeof(strict), .fallback = KR_FALLBACK_ERROR};
  const kr_scope* outer = kr->swap_scope(&strict);
  kr_value positive = {0};
  EXPECT(call("aten::relu", &x, 1, &positive) == KR_OK);
  EXPECT(holds(positive, (float[]){0, 2, 0}, 3));
  kr->swap_scope(outer);

  kr->value_release(&positive);
  kr->value_release(&magnitude);
  kr->value_release(&x);
  kr->value_release(&on_host);
  return 0;
}
