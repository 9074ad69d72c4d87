/* The rules of docs/modes.md, from plain C. It runs with KEYRAIL_MODES=logging:file=LOG, and is
 * given LOG as its argument. */
#include <keyrail/modes.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const kr_api* kr;
static const kr_modes_api* modes;
static int failures;
/* The letters of the modes that the last call met. */
static char met[32];

static void expect(int holds, const char* claim, int line) {
  if (!holds) {
    printf("line %d: not %s\n  met: %s\n  last error: %s\n", line, claim, met,
           kr->last_error()->message);
    ++failures;
  }
}

#define EXPECT(claim) expect(claim, #claim, __LINE__)
#define OK(call) EXPECT((call) == KR_OK)
#define FAILS(call, words) \
  EXPECT((call) == KR_FAILED && strstr(kr->last_error()->message, words) != NULL)

/* Mode X declines, mode E fails, and mode U unfolds composites. The others pass calls on. */
static kr_status handle(void* state, const kr_call* call, const kr_value* args, kr_value* results) {
  const char* letter = state;
  strncat(met, letter, sizeof(met) - strlen(met) - 1);
  if (*letter == 'X') {
    return KR_DECLINED;
  }
  if (*letter == 'E') {
    return kr->fail(KR_ERROR_VALUE, "not today");
  }
  const kr_status status = *letter == 'U' ? kr->decompose(call, args, results) : KR_DECLINED;
  return status == KR_DECLINED ? kr->proceed(call, args, results) : status;
}

static kr_mode* make(char* letter, kr_level level) {
  const kr_mode_instance instance = {
      .struct_size = sizeof(instance), .level = level, .handler = {handle, letter}};
  kr_mode* mode = NULL;
  OK(kr->mode_wrap(letter, &instance, &mode));
  return mode;
}

/* Calls aten::sum, a composite of one kernel. */
static kr_status sum(void) {
  kr_tensor_desc desc = {.struct_size = sizeof(desc), .dtype = KR_FLOAT32};
  kr_value x = {.kind = KR_KIND_TENSOR};
  kr_value result = {0};
  const kr_operator* op = NULL;
  OK(kr->find_device(NULL, &desc.device));
  OK(kr->tensor_empty(&desc, &x.as.tensor));
  *(float*)x.as.tensor->storage->handle = 1;
  OK(kr->find_operator("aten::sum", &op));
  met[0] = '\0';
  const kr_status status = kr->call(op, &x, 1, &result);
  kr->value_release(&x);
  kr->value_release(&result);
  return status;
}

static int meets(const char* letters) { return sum() == KR_OK && strcmp(met, letters) == 0; }

static void check_handlers(void) {
  kr_mode* stack[] = {make("d", KR_LEVEL_DISPATCH), make("f", KR_LEVEL_FUNCTION),
                      make("U", KR_LEVEL_FUNCTION), make("X", KR_LEVEL_FUNCTION),
                      make("E", KR_LEVEL_FUNCTION)};
  OK(kr->mode_push(stack[0]));
  OK(kr->mode_push(stack[1]));
  EXPECT(meets("fd"));
  OK(kr->mode_push(stack[2]));
  EXPECT(meets("UUfd"));
  OK(kr->mode_push(stack[3]));
  FAILS(sum(), "\"X\" declined");
  OK(kr->mode_push(stack[4]));
  FAILS(sum(), "not today");
  EXPECT(strcmp(kr->last_error()->plugin, "E") == 0);
  FAILS(kr->mode_pop(stack[1]), "\"E\" is the one entered last");
  for (int i = 4; i >= 0; --i) {
    OK(kr->mode_pop(stack[i]));
    kr->mode_release(stack[i]);
  }
}

static void check_scopes(kr_mode* a, kr_mode* b, kr_mode* c) {
  kr_mode_scope scope = 0;
  FAILS(modes->restore(b, &scope), "never entered");
  OK(kr->mode_push(a));
  OK(kr->mode_push(b));
  FAILS(modes->enable(c, NULL, 0, &scope), "push");
  OK(modes->enable(c, b, 0, &scope));
  EXPECT(meets("c"));
  OK(modes->leave(scope));
  FAILS(modes->leave(scope), "not entered here");
  OK(modes->enable(NULL, b, 0, &scope));
  EXPECT(meets(""));
  OK(modes->leave(scope));
  OK(kr->mode_pop(b));
  OK(kr->mode_pop(a));

  OK(modes->restore(b, &scope));
  EXPECT(meets("ba"));
  OK(modes->leave(scope));
}

static void check_ancestors(kr_mode* a, kr_mode* b, kr_mode* c) {
  kr_mode* found = NULL;
  EXPECT(modes->ancestors(a, NULL, 0) == 0);
  EXPECT(modes->ancestors(b, &found, 1) == 1 && found == a);
  kr->mode_release(found);
  EXPECT(strcmp(modes->state(a, handle), "a") == 0);

  kr_mode* const listed[] = {a, a, b, NULL, c};
  OK(modes->find_outermost(listed, 4, &found));
  EXPECT(found == b);
  FAILS(modes->find_outermost(listed, 5, &found), "unrelated");
  EXPECT(modes->all_same(listed, 2) && !modes->all_same(listed, 3));
  EXPECT(modes->all_same_scope(listed, 3, b) && !modes->all_same_scope(listed, 3, a));
}

static void check_type_as_mode(void) {
  const kr_type_def def = {.struct_size = sizeof(def), .name = "T", .dispatch = {handle, "T"}};
  uint32_t type = 0;
  kr_mode* mode = NULL;
  kr_mode_scope scope = 0;
  OK(kr->add_type(NULL, &def, &type));
  FAILS(modes->of_type(type, KR_LEVEL_FUNCTION, &mode), "no handler");
  OK(modes->of_type(type, KR_LEVEL_DISPATCH, &mode));
  OK(modes->enable(mode, NULL, 0, &scope));
  EXPECT(meets("T"));
  OK(modes->leave(scope));
  kr->mode_release(mode);
}

static void* work(void* snapshot) {
  kr_mode_scope scope = 0;
  EXPECT(meets(""));
  OK(modes->enter_snapshot(snapshot, &scope));
  EXPECT(meets("a"));
  OK(modes->leave(scope));
  return NULL;
}

static void check_switches_and_snapshots(kr_mode* a) {
  kr_mode* function = make("f", KR_LEVEL_FUNCTION);
  kr_mode* off = NULL;
  kr_snapshot* snapshot = NULL;
  pthread_t worker;
  OK(kr->mode_create("no_function", NULL, 0, &off));
  EXPECT(modes->level(off) == KR_LEVEL_SWITCH);
  OK(kr->mode_push(a));
  OK(kr->mode_push(off));
  OK(kr->mode_push(function));
  OK(modes->take_snapshot(&snapshot));
  OK(kr->mode_pop(off));
  EXPECT(meets("fa"));
  OK(kr->mode_pop(function));
  OK(kr->mode_pop(a));
  kr->mode_release(off);
  kr->mode_release(function);
  EXPECT(pthread_create(&worker, NULL, work, snapshot) == 0 && pthread_join(worker, NULL) == 0);
  modes->snapshot_release(snapshot);
}

static int count_lines(const char* path) {
  int count = 0;
  FILE* file = fopen(path, "r");
  if (file != NULL) {
    for (int c = fgetc(file); c != EOF; c = fgetc(file)) {
      count += c == '\n';
    }
    fclose(file);
  }
  return count;
}

int main(int argc, char** argv) {
  kr = kr_get_api();
  modes = kr->extension(KR_MODES_EXTENSION);
  if (argc != 2 || modes == NULL || kr->extension("nodes") != NULL) {
    return 2;
  }
  kr_mode* a = make("a", KR_LEVEL_DISPATCH);
  kr_mode* b = make("b", KR_LEVEL_DISPATCH);
  kr_mode* c = make("c", KR_LEVEL_DISPATCH);
  check_handlers();
  check_scopes(a, b, c);
  check_ancestors(a, b, c);
  check_type_as_mode();
  check_switches_and_snapshots(a);
  kr->mode_release(a);
  kr->mode_release(b);
  kr->mode_release(c);
  /* One for each use of `meets`, whatever was enabled and on whichever thread. */
  EXPECT(count_lines(argv[1]) == 9);
  return failures == 0 ? 0 : 1;
}
