/* Keyrail's C ABI: all that a host or a plugin needs. Plain C11.
 *
 * Note [Growth]
 * A struct that starts with `struct_size` grows only at its end. Whoever fills one sets
 * `struct_size = sizeof(...)`. Whoever reads one takes the fields past that size as zero (see
 * KR_HAS) and ignores fields that it does not know. Enumerations only gain members.
 *
 * Note [Ownership]
 * A pointer that is passed in is borrowed for the length of the call, unless its comment says
 * otherwise. A tensor, storage, mode or value that comes back through an `out` parameter or a
 * result slot is owned by the receiver, who gives it to the matching `*_release`. Operators,
 * backends and their strings live as long as the process. Strings are UTF-8 and end in NUL.
 *
 * Note [Threads]
 * Every function may be called from any thread. Tensors may be shared between threads, but a write
 * to one (its elements, names or shape) needs the caller's own synchronisation. */
#ifndef KEYRAIL_KEYRAIL_H
#define KEYRAIL_KEYRAIL_H

#include <keyrail/abi/api.h>
#include <keyrail/abi/offsets.h>

#endif
