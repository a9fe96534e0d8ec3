#include "core/memory.h"

#include <array>
#include <mutex>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace kernridge {
namespace {

struct ScratchPool {
  std::mutex mutex;
  std::array<Buffer<char>, 256> idle;
  std::size_t count = 0;
} pool;

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{1} << 21;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
#endif
}

Scratch::Scratch() {
  const std::lock_guard<std::mutex> lock(pool.mutex);
  buffer_ = pool.count > 0 ? std::move(pool.idle[--pool.count])
                           : Buffer<char>(kSide * kSide * Index{sizeof(double)});
}

Scratch::~Scratch() {
  const std::lock_guard<std::mutex> lock(pool.mutex);
  if (pool.count < pool.idle.size()) pool.idle[pool.count++] = std::move(buffer_);
}

}  // namespace kernridge
