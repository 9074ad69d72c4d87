#include "fixtures.hpp"

#include <algorithm>
#include <fstream>
#include <set>
#include <thread>

namespace {

using Watcher = std::function<void(const kr::Call& call, const kr::Results& results)>;

// Shows each call that the model wrote, once it has returned.
class Watch : public kr::Mode {
 public:
  explicit Watch(Watcher watcher) : watcher_(std::move(watcher)) {}

  kr::Level level() const override { return kr::Level::function; }
  kr::Results handle(kr::Call& call) override {
    kr::Results results = call.proceed();
    watcher_(call, results);
    return results;
  }

 private:
  Watcher watcher_;
};

void watch(const kr::Model& model, const std::vector<kr::Value>& inputs, Watcher watcher) {
  const kr::ModeGuard mode("watch", std::make_unique<Watch>(std::move(watcher)));
  model.method().run(inputs);
}

// The file that an address is mapped from.
std::string mapping_of(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (address >= std::stoull(line, nullptr, 16) &&
        address < std::stoull(line.substr(line.find('-') + 1), nullptr, 16)) {
      return line;
    }
  }
  return {};
}

// Counts the tensors that it has marked and that still live.
class Census {
 public:
  void mark(const kr::Tensor& tensor) {
    ++alive;
    kr::api().tensor_attach(tensor.raw(), this, this,
                            [](void* self) { --static_cast<Census*>(self)->alive; });
  }

  int alive = 0;
};

}  // namespace

TEST_CASE("weights are mapped from the file, and marked as constant") {
  int seen = 0;
  watch(load("mlp"), inputs_of("mlp"), [&](const kr::Call& call, const kr::Results&) {
    if (call.op().name() == "aten::linear") {
      ++seen;
      const kr::Tensor& weight = call.arg<kr::Tensor>(1);
      CHECK(mapping_of(weight.bytes()).ends_with("/mlp.pt2"));
      CHECK(weight.is_constant());
    }
  });
  CHECK(seen == 3);
}

TEST_CASE("tied weights share one storage on any device") {
  for (const std::string& device : {std::string("cpu"), deferred_device()}) {
    std::vector<kr::Tensor> weights;
    watch(load("tied_weights", {.device = device, .fallback = kr::Fallback::allow}),
          inputs_of("tied_weights"), [&](const kr::Call& call, const kr::Results&) {
            if (call.op().name() == "aten::embedding" || call.op().name() == "aten::linear") {
              weights.push_back(call.arg<kr::Tensor>(call.op().name() == "aten::linear" ? 1 : 0));
            }
          });
    REQUIRE(weights.size() == 2);
    CHECK(weights[0].raw()->storage == weights[1].raw()->storage);
    CHECK(weights[0].device().name() == device);
  }
}

TEST_CASE("a model's writes reach neither its file nor another model from that file") {
  const std::string original = content_of(fixture("pt2/buffer_mutation.pt2"));
  const ScratchFolder folder;
  const std::string path = folder.write("model.pt2", original);
  for (int model = 0; model < 2; ++model) {
    check_matches(kr::Model::load(path).method().run(inputs_of("buffer_mutation")),
                  "buffer_mutation");
  }
  CHECK((content_of(path) == original));
}

TEST_CASE("each value is freed after its last use") {
  Census census;
  std::vector<int> alive;
  const Watcher count = [&](const kr::Call&, const kr::Results& results) {
    alive.push_back(census.alive);
    if (results.size() == 1 && results[0].kind == KR_KIND_TENSOR) {
      census.mark(results.tensor());
    }
  };

  SUBCASE("in a chain, only the argument lives") {
    watch(load("mlp"), inputs_of("mlp"), count);
    CHECK(alive == std::vector<int>{0, 1, 1, 1, 1});
  }
  SUBCASE("a loop keeps nothing from earlier iterations") {
    watch(load("while_loop"), inputs_of("while_loop"), count);
    CHECK(alive.size() > 20);
    // The first counter, the two carried values and one in the making.
    CHECK(*std::max_element(alive.begin(), alive.end()) <= 4);
  }
  CHECK(census.alive == 0);
}

TEST_CASE("a call sees its place in the model, and the model's threads and fallback") {
  int calls = 0;
  watch(load("cond", {.threads = 3, .fallback = kr::Fallback::allow}), inputs_of("cond"),
        [&](const kr::Call& call, const kr::Results&) {
          CHECK(call.scope().threads == 3);
          CHECK(call.scope().fallback == KR_FALLBACK_ALLOW);
          CHECK(std::string(call.site()->file) == "tests/fixtures/generator/control_flow.py");
          CHECK(call.site()->line > 0);
          ++calls;
        });
  CHECK(calls >= 3);
  CHECK(kr::api().scope()->threads == 0);
  CHECK(kr::api().scope()->site == nullptr);
}

TEST_CASE("an error in an operator keeps its kind and gains the place in the model") {
  const kr::Model model = load("tied_weights");
  try {
    model(kr::Tensor::of<int64_t>({3, 99, 6}));
    FAIL("the index was accepted");
  } catch (const kr::Error& error) {
    CHECK(error.kind() == kr::ErrorKind::index);
    CHECK(error.what() == Contains("at embedding (tests/fixtures/generator/state.py:"));
  }
  check_matches(model.method().run(inputs_of("tied_weights")), "tied_weights");
}

TEST_CASE("threads can share a model") {
  const auto on_four_threads = [](const std::function<void(int)>& work) {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back(work, i);
    }
  };

  SUBCASE("with no state, each gets its own answer") {
    const kr::Method forward = load("transformer", {.threads = 1}).method();
    on_four_threads([&](int thread) {
      for (int i = 0; i < 20; ++i) {
        check_matches(forward.run(inputs_of("transformer", thread % 3)), "transformer", thread % 3);
      }
    });
  }
  SUBCASE("with state, no write is lost") {
    const kr::Model model = load("buffer_mutation.decomposed", {.threads = 1});
    on_four_threads([&](int) {
      for (int i = 0; i < 500; ++i) {
        model(kr::Tensor::of<float>({0, 0, 0}));
      }
    });
    // It gives total / count, which start at [1, 2, 3] and 1.
    const kr::Tensor mean = model(kr::Tensor::of<float>({2001, 0, 0})).tensor();
    CHECK(mean.to_vector<float>()[0] == doctest::Approx(1).epsilon(1e-6));
  }
}

TEST_CASE("progress counts the bytes of the weights, and then the nodes") {
  std::map<kr::ModelStage, Ints> done;
  std::map<kr::ModelStage, std::set<uint64_t>> totals;
  const auto record = [&](kr::ModelStage stage, uint64_t now, uint64_t total) {
    done[stage].push_back(static_cast<int64_t>(now));
    totals[stage].insert(total);
  };
  load("mlp", {.progress = record, .optimize = false}).method().run(inputs_of("mlp"));

  const uint64_t bytes = 4 * (49 * 64 + 65 * 64 + 65 * 12);
  CHECK((totals[kr::ModelStage::load] == std::set<uint64_t>{bytes}));
  CHECK(done[kr::ModelStage::load].back() == bytes);
  CHECK((totals[kr::ModelStage::run] == std::set<uint64_t>{5}));
  CHECK(done[kr::ModelStage::run] == Ints{0, 1, 2, 3, 4, 5});

  // Optimised, each layer is one node.
  done.clear();
  load("mlp", {.progress = record}).method().run(inputs_of("mlp"));
  CHECK(done[kr::ModelStage::run] == Ints{0, 1, 2, 3});
}

TEST_CASE("the progress callback can stop a loop that never ends") {
  int reports = 0;
  const auto stop = [&](kr::ModelStage, uint64_t, uint64_t) {
    if (++reports == 100) {
      kr::fail(kr::ErrorKind::runtime, "enough");
    }
  };
  const kr::Model model = load("while_loop", {.progress = stop});
  CHECK(error_of([&] { model(ones({3}), ones({3})); }) == Contains("enough"));
}

TEST_CASE("an output outlives its model") {
  const kr::Output output = load("nested").method().run(inputs_of("nested"));
  check_matches(output, "nested");
  CHECK(output[1][0].key() == "product");
}
