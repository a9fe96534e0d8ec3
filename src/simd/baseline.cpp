#include "simd/prelude.h"

namespace kernridge::simd::baseline {

constexpr const char* kName = "baseline";
constexpr Index kVectorBytes = 16;
constexpr Index kRegisterCols = 4;
#include "simd/packet.h"

KERNRIDGE_INLINE Doubles square_root(Doubles x) {
#ifdef __SSE2__
  return _mm_sqrt_pd(x);
#else
  return Doubles{std::sqrt(x[0]), std::sqrt(x[1])};
#endif
}

#include "simd/body.h"

}  // namespace kernridge::simd::baseline

const kernridge::simd::Primitives kernridge::simd::kBaseline = baseline::kPrimitives;
