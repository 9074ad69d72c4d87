#include <keyrail/scope.hpp>

#include <dirent.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>
#include <thread>

#include "samples.hpp"

namespace {

constexpr int64_t large = 1 << 18;

std::set<std::string> thread_ids() {
  std::set<std::string> ids;
  DIR* const folder = opendir("/proc/self/task");
  while (const dirent* entry = readdir(folder)) {
    ids.insert(entry->d_name);
  }
  closedir(folder);
  return ids;
}

// Each calling thread keeps its own team, so `work` runs on one that has none.
int threads_started_by(uint32_t limit, const std::function<void()>& work) {
  int started = 0;
  std::thread([&] {
    const kr::Scope scope({.threads = limit});
    const std::set<std::string> before = thread_ids();
    work();
    for (const std::string& id : thread_ids()) {
      started += before.contains(id) ? 0 : 1;
    }
  }).join();
  return started;
}

Reals mixed_work(const Tensor& x) {
  const Tensor scores = aten("_softmax", aten("tanh", x), 1, false);
  const Tensor columns = aten("sum.dim_IntList", aten("mul.Tensor", scores, x), Ints{0});
  return elements(aten("add.Tensor", columns, aten("sum.dim_IntList", x, std::nullopt)));
}

const Tensor& large_input() {
  static const Tensor x = Samples(1).real({large / 128, 128}, DType::float32, -1, 1);
  return x;
}

}  // namespace

TEST_CASE("no thread is started under a limit of one, or for small work") {
  CHECK(threads_started_by(1, [] { mixed_work(large_input()); }) == 0);
  CHECK(threads_started_by(2, [] { mixed_work(tensor_of(Reals(600, 1), {20, 30})); }) == 0);
}

TEST_CASE("large work uses the threads that it may, and never more than there are processors") {
  CHECK(threads_started_by(2, [] { mixed_work(large_input()); }) ==
        (omp_get_num_procs() > 1 ? 1 : 0));
  CHECK(threads_started_by(1000000, [] { mixed_work(large_input()); }) <
        std::max(omp_get_num_procs(), omp_get_max_threads()));
}

TEST_CASE("the number of threads does not change a single bit") {
  const auto with = [](uint32_t threads) {
    const kr::Scope scope({.threads = threads});
    return mixed_work(large_input());
  };
  CHECK(with(2) == with(1));
  CHECK(with(3) == with(1));
}

TEST_CASE("no thread is started from within the host's own parallel region") {
  const auto in_region = [] {
#pragma omp parallel num_threads(2)
#pragma omp master
    mixed_work(large_input());
  };
  CHECK(threads_started_by(2, in_region) == 1);
}

TEST_CASE("helper threads that sleep do no harm, whoever calls and whenever they end") {
  const Reals expected = mixed_work(large_input());
  const auto call_and_pause = [&] {
    const kr::Scope scope({.threads = 2});
    for (const int milliseconds : {0, 5, 1, 5}) {
      CHECK(mixed_work(large_input()) == expected);
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    }
  };
  std::thread other(call_and_pause);
  call_and_pause();
  other.join();
}

TEST_CASE("an error on another thread reaches the caller") {
  const kr::Scope scope({.threads = 2});
  Reals values(20000, 1);
  values.back() = 0;
  const Tensor x = tensor_of(values, DType::int32);
  CHECK(error_of([&] { aten("remainder.Tensor", x, x); }) == Contains("division by zero"));
}

TEST_CASE("a forked child can go on computing after its parent has used threads") {
  const kr::Scope scope({.threads = 2});
  const Reals expected = mixed_work(large_input());
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(60);
    _exit(mixed_work(large_input()) == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}
