#include "simd/prelude.h"

#ifdef KERNRIDGE_HAS_AVX
KERNRIDGE_BEGIN_TARGET("avx2,fma")
namespace kernridge::simd::avx2 {

constexpr const char* kName = "avx2";
constexpr Index kVectorBytes = 32;
constexpr Index kRegisterCols = 4;
#include "simd/packet.h"

KERNRIDGE_INLINE Doubles square_root(Doubles x) { return _mm256_sqrt_pd(x); }

#include "simd/body.h"

}  // namespace kernridge::simd::avx2
KERNRIDGE_END_TARGET

const kernridge::simd::Primitives kernridge::simd::kAvx2 = avx2::kPrimitives;
#endif
