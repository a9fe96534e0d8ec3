#pragma once

// Every header that the primitives need. They are read before a target region opens, so that no
// inline function shared with other files is compiled for a CPU that the user may not have.
#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "core/memory.h"
#include "simd/primitives.h"

#define KERNRIDGE_PRAGMA(text) _Pragma(#text)
#define KERNRIDGE_UNROLL KERNRIDGE_PRAGMA(GCC unroll 16)
#define KERNRIDGE_INLINE inline __attribute__((always_inline))

#ifdef __clang__
#define KERNRIDGE_BEGIN_TARGET(features) \
  KERNRIDGE_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define KERNRIDGE_END_TARGET KERNRIDGE_PRAGMA(clang attribute pop)
#else
#define KERNRIDGE_BEGIN_TARGET(features) \
  KERNRIDGE_PRAGMA(GCC push_options) KERNRIDGE_PRAGMA(GCC target(features))
#define KERNRIDGE_END_TARGET KERNRIDGE_PRAGMA(GCC pop_options)
#endif
