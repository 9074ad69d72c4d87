// Fails each allocation of the host's memory: alone, and with all that follow it.
#include <keyrail/keyrail.hpp>
#include <keyrail/names.hpp>

#include <functional>

#include "recorded_model.hpp"
#include "scarce_memory.hpp"

namespace {

/// Gives its status through the C ABI, so the test itself allocates nothing.
using Work = std::function<kr_status()>;

uint64_t allocations_in(const Work& work) {
  kr_status status = KR_FAILED;
  uint64_t count = 0;
  {
    const ScarceMemory memory;
    status = work();
    count = memory.allocations();
  }
  REQUIRE(status == KR_OK);
  return count;
}

// It may succeed: a sort, say, can do without its buffer. An exception would end the test.
bool fails_from(uint64_t n, bool lasts, const Work& work) {
  kr_status status = KR_OK;
  {
    const ScarceMemory memory(n, lasts ? UINT64_MAX : n);
    status = work();
  }
  if (status != KR_OK) {
    const kr_error& error = *kr::api().last_error();
    REQUIRE(doctest::String(error.message) == Contains("memory"));
    REQUIRE(error.kind == KR_ERROR_MEMORY);
  }
  return status != KR_OK;
}

class Trial {
 public:
  Trial(const char* file, const char* call, bool optimize)
      : recorded_(file, call), options_{.threads = 1, .optimize = optimize} {
    // Plugins are loaded, and what a process makes once is made.
    recorded_.run(load());
    start_afresh();
    first_allocations_ = allocations_in(run_);
    later_allocations_ = allocations_in(run_);
  }

  /// Takes every `stride`th allocation.
  void fail_first_runs(uint64_t stride) {
    sweep(first_allocations_, stride, [&] { start_afresh(); });
  }

  void fail_later_runs() {
    sweep(later_allocations_, 1, [] {});
  }

 private:
  kr::Model load() const { return kr::Model::load(recorded_.path, options_); }
  void start_afresh() { method_ = load().method(); }

  void sweep(uint64_t count, uint64_t stride, const std::function<void()>& set_up) {
    uint64_t failures = 0;
    for (const bool lasts : {false, true}) {
      for (uint64_t n = 1; n <= count; n += stride) {
        INFO(recorded_.path, ", optimised: ", options_.optimize, ", allocation ", n, " of ", count,
             ", and all after it: ", lasts);
        set_up();
        if (fails_from(n, lasts, run_)) {
          ++failures;
        } else {
          check_result();
        }
        REQUIRE(run_() == KR_OK);
        check_result();
        // The count stands for speed: a plan that is worse, or none, makes others.
        REQUIRE(allocations_in(run_) == later_allocations_);
      }
    }
    CHECK(failures > count / stride);
  }

  void check_result() const { REQUIRE(recorded_.is_right(result_.tensor().to_vector<float>())); }

  RecordedModel recorded_;
  kr::ModelOptions options_;
  std::optional<kr::Method> method_;
  kr::Value result_;
  Work run_ = [this] {
    const kr_value input = kr::box(recorded_.input);
    result_ = {};
    return kr_method_run(method_->raw(), &input, 1, reinterpret_cast<kr_value*>(&result_));
  };
  uint64_t first_allocations_ = 0;
  uint64_t later_allocations_ = 0;
};

void fail_runs(uint64_t stride) {
  for (const bool optimize : {true, false}) {
    for (const auto& [file, call] : {std::pair("pt2/convnet.pt2", "pt2/convnet.0"),
                                     std::pair("pt/convnet.traced.pt", "pt/convnet")}) {
      Trial trial(file, call, optimize);
      trial.fail_first_runs(optimize ? stride : 1);
      trial.fail_later_runs();
    }
  }
}

void fail_each_allocation(const Work& work, uint64_t stride = 1) {
  allocations_in(work);
  const uint64_t count = allocations_in(work);
  CHECK(fails_from(1, true, work));
  // Far less than a block for each failure, and more than the few that are kept for reuse.
  const int64_t most_blocks = live_blocks() + 16;
  for (const bool lasts : {false, true}) {
    for (uint64_t n = 1; n <= count; n += stride) {
      INFO("allocation ", n, " of ", count, ", and all after it: ", lasts);
      fails_from(n, lasts, work);
    }
  }
  CHECK(allocations_in(work) == count);
  CHECK(live_blocks() <= most_blocks);
}

void fail_loads(uint64_t stride) {
  for (const char* file : {"pt2/mlp.pt2", "pt/convnet.frozen.pt", "saved/version_1.safetensors"}) {
    const std::string path = kr::text(KEYRAIL_FIXTURES "/", file);
    INFO(path);
    const auto load = [&] {
      kr_model* model = nullptr;
      const kr_status status = kr_model_load(path.c_str(), nullptr, &model);
      kr_model_release(model);
      return status;
    };
    fail_each_allocation(load, stride);
  }
}

}  // namespace

TEST_CASE("a run that is out of memory is an error, and the next is right and no slower") {
  fail_runs(/*stride=*/23);
}

TEST_CASE("a load that is out of memory is an error, and leaks nothing") {
  fail_loads(/*stride=*/23);
}

TEST_CASE("so they are at every allocation" * doctest::skip()) {
  fail_runs(1);
  fail_loads(1);
}

TEST_CASE("operators, names and modes that are out of memory give an error, and leak nothing") {
  const kr::Tensor x = kr::rename_(kr::ones({3, 40}), {"N", "C"});
  bool is_right = true;
  fail_each_allocation([&] {
    return kr::guarded([&] {
      const kr::ModeGuard logging("logging:file=/dev/null");
      const kr::Tensor joined = kr::cat({x, kr::softmax(x, 1)}, 0);
      is_right &= std::abs(kr::sum(joined).item().to<double>() - 123) < 1e-3;
    });
  });
  CHECK(is_right);
  CHECK(kr::api().thread_keys() == 0);
}
