#pragma once

#include <memory>

#include "core/view.h"

namespace kernridge {

// First touches of small pages cost as much as filling a kernel matrix.
void prefer_huge_pages(void* start, std::size_t bytes);

// Uninitialised storage, aligned to a cache line. Pages cost nothing until they are written.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index count) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    std::size_t space = bytes + kCacheLine;
    storage_.reset(new char[space]);
    void* start = storage_.get();
    data_ = static_cast<T*>(std::align(kCacheLine, bytes, start, space));
    prefer_huge_pages(data_, bytes);
  }

  T* data() const { return data_; }

 private:
  static constexpr std::size_t kCacheLine = 64;
  std::unique_ptr<char[]> storage_;
  T* data_ = nullptr;
};

// Working space for one tile, on loan from a shared pool so that inner loops never allocate.
class Scratch {
 public:
  static constexpr Index kSide = 384;  // holds a square of doubles with this side

  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  template <class T>
  T* as() const {
    return static_cast<T*>(static_cast<void*>(buffer_.data()));
  }
  View<double> matrix(Index rows, Index cols) const {
    return column_major(as<double>(), rows, cols);
  }

 private:
  Buffer<char> buffer_;
};

}  // namespace kernridge
