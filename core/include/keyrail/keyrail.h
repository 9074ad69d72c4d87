/* Keyrail's C ABI: all that a host or a plugin needs. Plain C11, for GCC, Clang and their like.
 * These notes hold for every function and field, in the extensions too, unless its comment differs.
 *
 * Note [Growth]
 * A struct that starts with `struct_size` grows only at its end, and any other never changes.
 * Whoever fills one zeroes it and sets `struct_size = sizeof(...)`, also after copying another's.
 * The core takes the missing end of a descriptor that is registered as zero. Any other struct has
 * at least the fields of ABI 1.0; test for a later one with KR_HAS. Unknown fields and flags are
 * ignored, and `reserved` is 0. Enumerations and flags only gain members. The KR_MAX_ limits and
 * the sets of dtypes and kinds never change, so a plugin that is only rebuilt claims nothing new.
 *
 * A kernel is given only the dtypes and kinds of value in its kr_entry. Others may meet members
 * that they do not know: a mode, key or subclass passes such a call on, a shape rule or a
 * decomposition does so or fails, a compiler leaves the node, and a host treats it as "other".
 *
 * Note [Ownership]
 * A pointer that is passed in, to the core or by it, is borrowed until the function returns. A
 * tensor, storage, mode or value that comes back through an `out` parameter or a result slot is the
 * receiver's, who gives it to the matching `*_release`. An `out` parameter is not to be read after
 * a failure. What a field points to lives as long as its struct. The tables, operators, backends,
 * types and names, with their strings, are the core's and live as long as the process.
 *
 * Strings are UTF-8 and end in NUL. A function with a status fails for a NULL that it cannot take.
 * One without must be given what its comment allows.
 *
 * Note [Threads]
 * Every function may be called from any thread, by several at once, and from inside a callback.
 * Likewise the core may call any function of a plugin on any thread, on several at once, and after
 * the plugin was unloaded or main() has returned. Only `start` and a mode's handler take turns.
 *
 * Threads may share a tensor, and may read it, count references and attach data at once. A change
 * to its elements, shape, keys or names needs the caller's own synchronisation, as does a view of
 * one in a backend's own layout, which unpacks it in place. What a struct of the core's holds never
 * changes otherwise. Errors, scopes, excluded keys and mode stacks are each thread's own. */
#ifndef KEYRAIL_KEYRAIL_H
#define KEYRAIL_KEYRAIL_H

#include <keyrail/abi/api.h>
#include <keyrail/abi/offsets.h>

#endif
