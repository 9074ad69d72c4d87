/* The extension "modes": all that can be done with modes beyond pushing and popping them.
 *
 *   const kr_modes_api* modes = api->extension(KR_MODES_EXTENSION);
 *
 * Note [Ancestors]
 * kr_api.mode_push records a mode's ancestors: the modes of its level that the thread had entered.
 * The first of them is its inner mode. The record replaces the one before, unless the mode would
 * become its own ancestor, and keeps the ancestors alive. Nothing here sees the modes of
 * KEYRAIL_MODES, which stay active whatever is enabled.
 *
 * A switch is a mode that sees no calls, and excludes keys while it is entered. Switches are made,
 * pushed and popped as other modes are, and have a stack of their own: KR_LEVEL_SWITCH. */
#ifndef KEYRAIL_MODES_H
#define KEYRAIL_MODES_H

#include <keyrail/keyrail.h>

#define KR_MODES_EXTENSION "modes"

/* `enable` takes the slot from whichever mode has it. */
#define KR_ENABLE_IGNORE_PREEXISTING (1U << 0)

/* Names a change to a thread's stacks, until `leave` undoes it. Never 0, and never reused. */
typedef uint64_t kr_mode_scope;
/* A thread's modes, switches and keys at one moment. Any number of threads may enter one. */
typedef struct kr_snapshot kr_snapshot;

typedef struct kr_modes_api {
  uint32_t struct_size;
  uint32_t reserved;

  /* ---- One mode ---- */

  kr_level (*level)(const kr_mode* mode);
  /* The way back to a host's object: its handler's state if that is `function`, else NULL. */
  void* (*state)(const kr_mode* mode, kr_function function);
  int (*was_entered)(const kr_mode* mode);
  /* Stores up to `capacity` owned modes, the inner one first, and returns how many there are. */
  size_t (*ancestors)(const kr_mode* mode, kr_mode** out, size_t capacity);
  /* A subclass's `override` as a function mode, or its `dispatch` as a dispatch mode. The same mode
   * each time, with a reference for the caller. Fails for a type without that handler. */
  kr_status (*of_type)(uint32_t type, kr_level level, kr_mode** out);

  /* ---- Scopes. Each is left on its own thread, in the reverse order of entering. ---- */

  /* Makes `mode` the only one of its level. Changes nothing if it is current. Fails if another is,
   * unless `replace` is that one or a flag says so. A NULL `mode` clears the level of `replace`,
   * or both levels if that is NULL too. */
  kr_status (*enable)(kr_mode* mode, const kr_mode* replace, uint32_t flags, kr_mode_scope* out);
  /* Enters a mode again, over its ancestors. Fails if it was never entered, or if the current mode
   * is not one of its ancestors. */
  kr_status (*restore)(kr_mode* mode, kr_mode_scope* out);
  /* Puts a snapshot in the place of this thread's own modes, switches and keys. */
  kr_status (*enter_snapshot)(const kr_snapshot* snapshot, kr_mode_scope* out);
  /* Fails and changes nothing if the scope is not this thread's, or something entered in it has not
   * been left. Runs the `leave` of each mode that `enable` or `restore` made active; if one of
   * those fails, the scope is left all the same. */
  kr_status (*leave)(kr_mode_scope scope);
  /* Whether this thread has entered it, and not left it. */
  int (*is_open)(kr_mode_scope scope);

  /* The caller owns it, and it holds its modes. It may be released while it is entered. */
  kr_status (*take_snapshot)(kr_snapshot** out);
  void (*snapshot_release)(kr_snapshot* snapshot);

  /* ---- Several modes ---- */

  /* Finds the one that has all the others as ancestors, and borrows it from the list. Skips NULL,
   * and gives NULL if nothing is left. Fails for unrelated modes, or one never entered. */
  kr_status (*find_outermost)(kr_mode* const* modes, size_t count, kr_mode** out);
  int (*all_same)(kr_mode* const* modes, size_t count);
  /* Whether each is `current` or one of its ancestors. False if `current` was never entered. */
  int (*all_same_scope)(kr_mode* const* modes, size_t count, const kr_mode* current);

  /* ---- Registration, during a plugin's `start` ---- */

  /* The manifest lists a switch among its modes. */
  kr_status (*add_switch)(kr_plugin* plugin, const char* name, kr_key_set excluded);
} kr_modes_api;

static_assert(offsetof(kr_modes_api, level) == 8, "kr_modes_api.level");
static_assert(offsetof(kr_modes_api, enable) == 48, "kr_modes_api.enable");
static_assert(offsetof(kr_modes_api, find_outermost) == 104, "kr_modes_api.find_outermost");
static_assert(offsetof(kr_modes_api, add_switch) == 128, "kr_modes_api.add_switch");

#endif
