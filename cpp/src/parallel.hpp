// The one parallel region of the library. Tasks are coarse: spinning is costly on shared cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>

namespace finetti {

// Each thread calls `make_worker()` once, then the worker with one task after another.
// The first exception stops the work and is thrown again outside the region.
template <class MakeWorker>
void in_parallel(int tasks, [[maybe_unused]] int threads, const MakeWorker& make_worker) {
  std::atomic<int> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
#ifdef _OPENMP
#pragma omp parallel num_threads(std::max(1, std::min(threads, tasks)))
#endif
  try {
    auto worker = make_worker();  // NOLINT(misc-const-correctness): some workers have state
    for (int task = next++; task < tasks && !failed.test(); task = next++) worker(task);
  } catch (...) {
    if (!failed.test_and_set()) failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace finetti
