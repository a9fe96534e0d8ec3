#include "core/workers.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace kernridge {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kReportInterval = std::chrono::milliseconds(50);
constexpr auto kSpinTime = std::chrono::microseconds(300);
constexpr double kFlopsToStartThreads = 3e6;
constexpr double kFlopsToShare = 1e5;

struct Cancelled {};

// Kernel values of distant rows underflow, and x86 is very slow on subnormal numbers.
class SubnormalMode {
#ifdef __SSE2__
 public:
  explicit SubnormalMode(bool flush) {
    _mm_setcsr(flush ? saved_ | _MM_FLUSH_ZERO_ON : saved_ & ~unsigned{_MM_FLUSH_ZERO_ON});
  }
  ~SubnormalMode() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
 public:
  explicit SubnormalMode(bool) {}
#endif
};

struct Batch {
  Job job{};
  const std::function<void(Index)>* body = nullptr;
  std::atomic<Index> next{0};
  std::atomic<Index> finished{0};
};

}  // namespace

struct Workers::State {
  Index threads = 1;
  Report report;
  std::thread::id main_thread = std::this_thread::get_id();
  Clock::time_point last_report = Clock::now();
  const char* stage = "Computing";
  double stage_flops = 0;
  std::atomic<long long> done_flops{0};

  std::vector<std::thread> helpers;
  std::mutex mutex;
  std::condition_variable wake;
  std::shared_ptr<Batch> batch;  // null tells the helpers to leave
  std::atomic<unsigned> generation{0};
  std::atomic<bool> cancelled{false};
  std::exception_ptr failure;

  void poll() {
    if (std::this_thread::get_id() != main_thread) return;
    if (Clock::now() - last_report < kReportInterval) return;
    const SubnormalMode mode(false);
    const double done = static_cast<double>(done_flops);
    report(stage, stage_flops > 0 ? std::min(1.0, done / stage_flops) : 0);
    last_report = Clock::now();
  }

  template <class Action>
  void unless_cancelled(const Action& action) {
    try {
      if (!cancelled) action();
    } catch (...) {
      if (!cancelled.exchange(true)) failure = std::current_exception();
    }
  }

  void count_task(const Job& job) {
    done_flops += static_cast<long long>(job.flops / static_cast<double>(job.tasks));
  }

  void work_on(Batch& current) {
    const SubnormalMode mode(!current.job.main_thread_only);
    for (Index task = current.next++; task < current.job.tasks; task = current.next++) {
      unless_cancelled([&] {
        (*current.body)(task);
        poll();
      });
      ++current.finished;
    }
  }

  void publish(std::shared_ptr<Batch> next) {
    {
      const std::lock_guard<std::mutex> lock(mutex);
      batch = std::move(next);
      ++generation;
    }
    wake.notify_all();
  }

  // Jobs follow each other within microseconds, so helpers spin briefly before they sleep.
  std::shared_ptr<Batch> await_batch(unsigned& seen) {
    const Clock::time_point deadline = Clock::now() + kSpinTime;
    while (generation == seen && Clock::now() < deadline) std::this_thread::yield();
    std::unique_lock<std::mutex> lock(mutex, std::defer_lock);
    while (!lock.try_lock()) std::this_thread::yield();
    wake.wait(lock, [&] { return generation != seen; });
    seen = generation;
    return batch;
  }

  void start_helpers(Index wanted) {
    try {
      while (static_cast<Index>(helpers.size()) < wanted) {
        helpers.emplace_back([this] {
          unsigned seen = 0;
          while (const std::shared_ptr<Batch> current = await_batch(seen)) work_on(*current);
        });
      }
    } catch (const std::system_error&) {
      threads = static_cast<Index>(helpers.size()) + 1;  // fewer threads give the same answer
    }
  }

  void execute(const Job& job, Index width, const std::function<void(Index)>& body) {
    const auto current = std::make_shared<Batch>();
    current->job = job;
    current->body = &body;
    if (width > 1) {
      publish(current);
      start_helpers(width - 1);
    }
    work_on(*current);
    while (current->finished < job.tasks) {
      unless_cancelled([&] { poll(); });
      std::this_thread::yield();
    }
    if (cancelled) std::rethrow_exception(failure);
  }
};

Workers::Workers(int threads, Report report) : state_(std::make_unique<State>()) {
  state_->threads = threads;
  state_->report = std::move(report);
}

Workers::~Workers() {
  state_->publish(nullptr);
  for (std::thread& helper : state_->helpers) helper.join();
}

void Workers::begin_stage(const char* name, double flops) {
  state_->stage = name;
  state_->stage_flops = flops;
  state_->done_flops = 0;
}

Index Workers::lanes(const Job& job) const {
  const bool running = !state_->helpers.empty() || state_->stage_flops > 10 * kFlopsToStartThreads;
  if (job.main_thread_only || job.flops < (running ? kFlopsToShare : kFlopsToStartThreads)) {
    return 1;
  }
  return std::clamp<Index>(job.tasks, 1, state_->threads);
}

void Workers::run(const Job& job, const std::function<void(Index)>& body) {
  state_->execute(job, lanes(job), [&](Index task) {
    body(task);
    state_->count_task(job);
  });
}

void Workers::run_in_lanes(const Job& job, Index lanes,
                           const std::function<void(Index, Index)>& body) {
  state_->execute({lanes, job.flops, job.main_thread_only}, lanes, [&](Index lane) {
    for (Index round = 0; round * lanes < job.tasks; ++round) {
      const Index task = round * lanes + (round % 2 == 0 ? lane : lanes - 1 - lane);
      if (task >= job.tasks) break;
      body(task, lane);
      state_->count_task(job);
      checkpoint();
    }
  });
}

void Workers::checkpoint() {
  if (state_->cancelled) throw Cancelled{};
  state_->poll();
}

}  // namespace kernridge
