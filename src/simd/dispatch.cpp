#include "simd/primitives.h"

namespace kernridge::simd {
namespace {

std::vector<const Primitives*> runnable() {
  std::vector<const Primitives*> sets;
#ifdef KERNRIDGE_HAS_AVX
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
      sets.push_back(&kAvx512);
    }
    sets.push_back(&kAvx2);
  }
#endif
  sets.push_back(&kBaseline);
  return sets;
}

const Primitives* chosen = runnable().front();

}  // namespace

std::vector<std::string> supported_sets() {
  std::vector<std::string> names;
  for (const Primitives* set : runnable()) names.emplace_back(set->name);
  return names;
}

void choose_set(const std::string& name) {
  for (const Primitives* set : runnable()) {
    if (name == set->name) chosen = set;
  }
}

const Primitives& active() { return *chosen; }

}  // namespace kernridge::simd
