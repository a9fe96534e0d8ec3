#pragma once

#include <functional>
#include <memory>

#include "core/view.h"

namespace kernridge {

struct Job {
  Index tasks;
  double flops;  // in total: small jobs are not worth a second thread
  bool main_thread_only = false;
};

// The threads of one call into C++. None outlives the call, so a later fork() is safe.
class Workers {
 public:
  // Called on the main thread about every 50 ms. Throwing from it cancels the work.
  using Report = std::function<void(const char* stage, double fraction)>;

  Workers(int threads, Report report);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  void begin_stage(const char* name, double flops);

  // Tasks start in order, each on whichever thread is free. The first exception is rethrown.
  void run(const Job& job, const std::function<void(Index task)>& body);

  // Tasks are dealt to the lanes back and forth, which shares a triangle evenly, and a lane runs on
  // one thread. Sums kept for each lane need no lock and round the same way in every run.
  Index lanes(const Job& job) const;
  void run_in_lanes(const Job& job, Index lanes,
                    const std::function<void(Index task, Index lane)>& body);

  // Lets a long task be interrupted.
  void checkpoint();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kernridge
