#include "simd/prelude.h"

#ifdef KERNRIDGE_HAS_AVX
KERNRIDGE_BEGIN_TARGET("avx512f,avx512dq,avx2,fma")
namespace kernridge::simd::avx512 {

constexpr const char* kName = "avx512";
constexpr Index kVectorBytes = 64;
constexpr Index kRegisterCols = 8;
#include "simd/packet.h"

KERNRIDGE_INLINE Doubles square_root(Doubles x) { return _mm512_maskz_sqrt_pd(0xFF, x); }

#include "simd/body.h"

}  // namespace kernridge::simd::avx512
KERNRIDGE_END_TARGET

const kernridge::simd::Primitives kernridge::simd::kAvx512 = avx512::kPrimitives;
#endif
