/* Starts the initialiser of a sized struct. Under the headers of a later version, which only tests
 * have, it also sets the field that those add to each. */
#ifndef COMPATIBILITY_SIZED_H
#define COMPATIBILITY_SIZED_H

#include <keyrail/keyrail.h>

#ifdef KR_LATER
#define SIZED(type) .struct_size = sizeof(type), .later = {UINT64_MAX, UINT64_MAX}
#define LATER_FLAG (1U << 30)
#else
#define SIZED(type) .struct_size = sizeof(type)
#define LATER_FLAG 0U
#endif

#endif
