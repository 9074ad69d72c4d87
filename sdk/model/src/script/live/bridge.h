/* How the Python package has its live objects compiled. It ships with this library, so this header
 * is not installed, its symbol has the version KEYRAIL_PRIVATE, and both may change.
 *
 * Note [Questions]
 * A question is a tuple of its name, a handle and its arguments. Questions and answers follow
 * script::Host, with each struct as a tuple of its fields: see keyrail/jit/_descriptions.py.
 *
 *   root      (classes to give a verdict on, subject). The subject is None until there are no
 *             such classes, then (its kind, its object, its value, the methods to compile now).
 *             A module's value is (its type, its number, the methods that hosts may call, a
 *             value for each attribute). The last two are empty if that number came before.
 *   verdict   Tells of a class: a list of its fields, or a string that says why it has no type.
 *   find      Host::global, with the name.
 *   member    Host::member, with the name.
 *   source    Host::function.
 *   type      Host::type.
 *   call      Calls an ignored function, with its arguments and the path of each that is a module.
 *             Gives its result and, for each argument, None or a dict of changed attributes. */
#ifndef KEYRAIL_SCRIPT_BRIDGE_H
#define KEYRAIL_SCRIPT_BRIDGE_H

#include <keyrail/model.h>

/* Borrows the answer. */
typedef kr_status (*kr_script_reply)(void* asker, const kr_tree* answer);

typedef struct kr_script_host {
  void* user;
  /* On any thread, and for as long as the model lives. Calls `reply` once, or fails. */
  kr_status (*ask)(void* user, const kr_tree* question, kr_script_reply reply, void* asker);
  /* Called once, after a failure too. */
  void (*release)(void* user);
} kr_script_host;

KR_EXPORT kr_status kr_private_compile_script(const kr_script_host* host,
                                              const kr_model_options* options, kr_model** out);

#endif
