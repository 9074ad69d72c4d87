/* The protocol from plain C. Gives the line of the first check that fails, or 0. */
#include <keyrail/subclass.h>

#include <string.h>

#define EXPECT(condition) \
  if (!(condition)) {     \
    return __LINE__;      \
  }

int use_a_subclass_from_c(kr_tensor* plain) {
  const kr_api* api = kr_get_api();
  const kr_subclass_api* subclass = api->extension(KR_SUBCLASS_EXTENSION);
  const kr_type_def def = {
      .struct_size = sizeof(def), .name = "FromC", .override = {subclass->default_override, NULL}};
  const kr_field level = {"level", {.kind = KR_KIND_INT, .as.integer = 7}};
  uint32_t type = 0;
  kr_value typed = {.kind = KR_KIND_TENSOR};
  EXPECT(api->add_type(NULL, &def, &type) == KR_OK)
  EXPECT(subclass->as_subclass(plain, type, &level, 1, &typed.as.tensor) == KR_OK)
  EXPECT(kr_has_override(subclass, &typed, 1) && !kr_has_override_unary(subclass, plain))

  const kr_operator* neg = NULL;
  kr_value result = {0};
  const kr_field* fields = NULL;
  EXPECT(api->find_operator("aten::neg", &neg) == KR_OK)
  EXPECT(subclass->handle_override(neg, &typed, 1, &result) == KR_OK)
  EXPECT(result.as.tensor->type == type && subclass->metadata(result.as.tensor, &fields) == 1)
  EXPECT(strcmp(fields->name, "level") == 0 && fields->value.as.integer == 7)
  api->value_release(&result);
  api->value_release(&typed);
  return 0;
}
