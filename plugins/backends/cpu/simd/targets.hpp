// The instruction sets that Highway compiles for. Include this before <hwy/foreach_target.h>.
#pragma once

#include <hwy/detect_compiler_arch.h>

// AVX-512 and AVX2 repay the time that they take to build. Elsewhere the baseline is good: NEON.
#if HWY_ARCH_X86_64
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX3 - 1))
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_COMPILE_ONLY_STATIC
#endif
