// Fails each step that a backend takes for a model, one at a time.
#include <keyrail/discovery.hpp>

#include <functional>
#include <set>

#include "recorded_model.hpp"
#include "support/fragile/faults.hpp"

namespace {

using Causes = std::set<std::string>;
using Work = std::function<void()>;

const Causes host_causes = {"the kernel failed", "the preparation failed"};
const Causes transfer_causes = {"the allocation failed", "the copy failed",
                                "the queued copy failed", "the wait failed"};

Faults& faults() {
  static Faults* const shared = [] {
    kr::add_search_folder(FRAGILE_FOLDER);
    const kr_backend& backend = kr::Device("fragile").backend();
    return static_cast<Faults*>(const_cast<void*>(backend.extension(backend.state, "faults")));
  }();
  return *shared;
}

uint64_t steps_in(const Work& work) {
  const uint64_t before = faults().steps;
  work();
  return faults().steps - before;
}

class Trial {
 public:
  Trial(const RecordedModel& recorded, const char* device, bool optimize)
      : recorded_(recorded),
        options_{.device = device, .fallback = kr::Fallback::allow, .optimize = optimize},
        idle_buffers_(faults().live_buffers) {
    std::optional<kr::Model> model;
    load_steps_ = steps_in([&] { model = load(); });
    first_steps_ = steps_in([&] { check_run(*model); });
    later_steps_ = steps_in([&] { check_run(*model); });
    model_buffers_ = faults().live_buffers;
  }

  void fail_loads() {
    for (uint64_t n = 1; n <= load_steps_; ++n) {
      INFO("step ", n, " of the load");
      check_fails_at(n, [&] { load(); });
      REQUIRE(faults().live_buffers == idle_buffers_);
      // A failure that was still queued would show here.
      check_run(load());
    }
  }

  void fail_first_runs() {
    for (uint64_t n = 1; n <= first_steps_; ++n) {
      INFO("step ", n, " of the first run");
      {
        const kr::Model model = load();
        check_fails_at(n, [&] { recorded_.run(model); });
        check_recovers(model);
      }
      REQUIRE(faults().live_buffers == idle_buffers_);
    }
  }

  void fail_later_runs() {
    const kr::Model model = load();
    check_run(model);
    for (uint64_t n = 1; n <= later_steps_; ++n) {
      INFO("step ", n, " of a later run");
      check_fails_at(n, [&] { recorded_.run(model); });
      check_recovers(model);
    }
  }

  void fail_many_first_runs_in_a_row() {
    const kr::Model model = load();
    for (uint64_t n = 0; n < 40; ++n) {
      // The early steps are those that make the plan.
      check_fails_at(n % 8 + 1, [&] { recorded_.run(model); });
    }
    check_recovers(model);
  }

  const Causes& causes() const { return causes_; }

 private:
  kr::Model load() const { return kr::Model::load(recorded_.path, options_); }

  void check_run(const kr::Model& model) const {
    REQUIRE(recorded_.is_right(recorded_.run(model)));
  }

  void check_fails_at(uint64_t n, const Work& work) {
    faults().cause = nullptr;
    faults().failing_step = faults().steps + n;
    const doctest::String error = error_of(work);
    faults().failing_step = 0;
    REQUIRE(faults().cause != nullptr);
    REQUIRE(error == Contains(faults().cause));
    causes_.insert(faults().cause);
    // The call failed at once, so work from before that step may still be queued.
    kr::Device(options_.device).synchronize();
  }

  // The count of steps stands for speed: a plan that is worse, or none, takes others.
  void check_recovers(const kr::Model& model) const {
    REQUIRE(steps_in([&] { check_run(model); }) <= first_steps_);
    REQUIRE(steps_in([&] { check_run(model); }) == later_steps_);
    REQUIRE(faults().live_buffers == model_buffers_);
  }

  const RecordedModel& recorded_;
  kr::ModelOptions options_;
  int64_t idle_buffers_;
  /// With a model that has run.
  int64_t model_buffers_ = 0;
  uint64_t load_steps_ = 0;
  uint64_t first_steps_ = 0;
  uint64_t later_steps_ = 0;
  Causes causes_;
};

using Files = std::initializer_list<std::pair<const char*, const char*>>;

const Files small_models = {{"pt2/convnet.pt2", "pt2/convnet.0"},
                            {"pt/convnet.traced.pt", "pt/convnet"}};
const Files other_models = {{"pt2/constants.pt2", "pt2/constants.0"},
                            {"pt2/mlp.decomposed.pt2", "pt2/mlp.0"},
                            {"pt/encoder.frozen.pt", "pt/encoder"},
                            {"pt/recurrent.frozen.pt", "pt/recurrent"}};

// Gives the causes that came up.
Causes fail_every_step(Files files, const char* device,
                       std::initializer_list<bool> optimizing = {true, false}) {
  faults();
  Causes causes;
  for (const auto& [file, call] : files) {
    const RecordedModel recorded(file, call);
    for (const bool optimize : optimizing) {
      INFO(recorded.path, " on ", std::string(device), ", optimised: ", optimize);
      Trial trial(recorded, device, optimize);
      trial.fail_loads();
      trial.fail_first_runs();
      trial.fail_later_runs();
      causes.insert(trial.causes().begin(), trial.causes().end());
    }
  }
  return causes;
}

}  // namespace

TEST_CASE("a failure at any step of a device with kernels is an error, and leaves no trace") {
  Causes all = {"the queued kernel failed"};
  all.insert(host_causes.begin(), host_causes.end());
  all.insert(transfer_causes.begin(), transfer_causes.end());
  CHECK(fail_every_step(small_models, "fragile") == all);
}

TEST_CASE("so is one at any step of the fallback") {
  CHECK(std::ranges::includes(fail_every_step(small_models, "fragile_bare"), transfer_causes));
}

TEST_CASE("so is one in any kernel of the host, bound or not") {
  CHECK(fail_every_step(small_models, "cpu") == host_causes);
}

TEST_CASE("so it is for models of other kinds" * doctest::skip()) {
  for (const char* device : {"fragile", "fragile_bare", "cpu"}) {
    CHECK_FALSE(fail_every_step(other_models, device).empty());
    // It cannot be traced, and the steps of a run vary with the attempts to.
    CHECK_FALSE(fail_every_step({{"pt2/cond.pt2", "pt2/cond.0"}}, device, {false}).empty());
  }
}

TEST_CASE("a model that failed many times in a row is still optimised at once") {
  const RecordedModel recorded("pt2/convnet.pt2", "pt2/convnet.0");
  for (const char* device : {"fragile", "cpu"}) {
    Trial(recorded, device, /*optimize=*/true).fail_many_first_runs_in_a_row();
  }
}

TEST_CASE("making a plan does not swallow the failure of earlier work, whatever its kind") {
  faults().queued_kind = KR_ERROR_INDEX;
  const RecordedModel recorded("pt2/convnet.pt2", "pt2/convnet.0");
  const auto model =
      kr::Model::load(recorded.path, {.device = "fragile", .fallback = kr::Fallback::allow});
  const kr::Tensor input = recorded.input.to("fragile");
  const auto negated = [&] { return kr::Operator("aten::neg").call(input); };
  const uint64_t steps = steps_in(negated);
  faults().failing_step = faults().steps + steps;
  const kr::Tensor unfinished = negated();
  CHECK(error_of([&] { model(unfinished).tensor().to_vector<float>(); }) ==
        Contains("the queued kernel failed"));
  faults().queued_kind = KR_ERROR_DEVICE;
}

TEST_CASE("a lack of memory for a plan names the way out") {
  const RecordedModel recorded("pt2/convnet.pt2", "pt2/convnet.0");
  faults();
  const auto model = kr::Model::load(recorded.path);
  // The first step on the host is to prepare a kernel that folds a batch norm.
  faults().failing_step = faults().steps + 1;
  CHECK(error_of([&] { recorded.run(model); }) == Contains("with optimisation off"));
}
