// What a host can do with an export besides running it on flat arguments.
#include "fixtures.hpp"

#include <atomic>
#include <thread>

using kr::ValueTree;

TEST_CASE("arguments can nest, and go by name") {
  const std::vector<kr::Value> in = inputs_of("nested");
  const ValueTree pair = ValueTree::tuple({in[0], ValueTree::list({in[1], in[2]})});
  const ValueTree table = ValueTree::dict({{"a", in[4]}, {"b", in[3]}});
  const ValueTree scale = ValueTree(in[5]).named("scale");
  const kr::Method forward = load("nested").method();

  check_matches(forward.call({pair, table, scale}), "nested");
  check_matches(forward.call({pair, scale, ValueTree(table).named("table")}), "nested");

  CHECK(error_of([&] {
          forward.call({pair, pair, scale});
        }) == Contains("table must be a dict with the keys ['b', 'a']"));
  CHECK(error_of([&] {
          forward.call({table, table, scale});
        }) == Contains("must be a tuple or a list of 2 items, got a dict of 2 items"));
  CHECK(error_of([&] {
          forward.call({pair, table, scale, scale});
        }) == Contains("but got 2 by position and ['scale', 'scale'] by name"));
}

TEST_CASE("a clone starts from the present state, and keeps its own from then on") {
  for (const std::string& device : {std::string("cpu"), deferred_device()}) {
    std::optional<kr::Model> original =
        load("buffer_mutation", {.device = device, .fallback = kr::Fallback::allow});
    const kr::Model fresh = original->clone();
    original->method().run(inputs_of("buffer_mutation", 0));
    const kr::Model advanced = original->clone();
    check_matches(original->method().run(inputs_of("buffer_mutation", 1)), "buffer_mutation", 1);
    original.reset();

    check_matches(advanced.method().run(inputs_of("buffer_mutation", 1)), "buffer_mutation", 1);
    check_matches(fresh.method().run(inputs_of("buffer_mutation", 0)), "buffer_mutation", 0);
  }
}

TEST_CASE("another thread can cancel a loop that never ends, and later runs go ahead") {
  std::atomic<bool> started = false;
  const auto note = [&](kr::ModelStage stage, uint64_t, uint64_t) {
    started = stage == kr::ModelStage::run;
    started.notify_one();
  };
  const kr::Model model = load("while_loop", {.progress = note});
  const std::jthread canceller([&] {
    started.wait(false);
    model.cancel();
  });

  CHECK(error_of([&] { model(ones({3}), ones({3})); }) == Contains("the run was cancelled"));
  check_matches(model.method().run(inputs_of("while_loop")), "while_loop");
}

TEST_CASE("an export's extra files can be read") {
  EditedModel edited("pt2/mlp.pt2");
  const std::string content("a\0b", 3);
  edited.records["extra/labels.bin"] = content;
  const kr::Model model = edited.load().clone();

  CHECK(model.extra_files() == std::vector<std::string>{"labels.bin"});
  CHECK(model.extra_file("labels.bin") == content);
  CHECK(error_of([&] { model.extra_file("x"); }) == Contains("it has [labels.bin]"));
}
