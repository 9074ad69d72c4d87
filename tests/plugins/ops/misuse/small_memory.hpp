// Lets a process ask for absurd amounts of memory, and be refused at once.
#pragma once

/// From now on a large allocation fails as it would on a small machine, with or without
/// AddressSanitizer.
void keep_memory_small();
