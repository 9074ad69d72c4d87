// A host that is itself a plugin. It undoes what docs/embedding.md says that it must, and no more.
#include "guest.h"

#include <keyrail/subclass.hpp>

#include <atomic>
#include <thread>

#include "examples.hpp"

using kr::Model;
using kr::Tensor;

namespace {

std::atomic<int> calls_seen = 0;
std::atomic<int> warnings = 0;
// Each mode and storage that Keyrail will call back for holds a reference.
const auto callbacks_owed = std::make_shared<int>();

// Released as the library is unloaded.
std::optional<Model> lasting_model;

struct Counter : kr::Mode {
  kr::Results handle(kr::Call& call) override {
    ++calls_seen;
    return call.proceed();
  }

  std::shared_ptr<int> owed = callbacks_owed;
};

Tensor in_own_memory(Floats& floats, kr::IntList sizes) {
  const uint64_t nbytes = floats.size() * sizeof(float);
  return Tensor::over(kr::Storage::wrap({}, floats.data(), nbytes, 0, callbacks_owed),
                      kr::DType::float32, sizes);
}

void run_models() {
  const Example example("pt2/mlp.0");
  const Tensor input = example.inputs().at(0).tensor();
  Floats floats = floats_of(input);
  const auto run_own_input = [&] {
    example.checked((*lasting_model)(in_own_memory(floats, input.sizes())).tensor());
    add_many();
  };
  lasting_model = Model::load(fixture("pt2/mlp.pt2"), {.progress = [](auto, auto, auto) {}});
  run_own_input();

  const kr::ModeGuard counter("counter", std::make_unique<Counter>());
  std::thread([&] {
    const kr::ModeGuard shared(counter.raw());
    run_own_input();
  }).join();
  expect(calls_seen > 0, "the calls that a mode saw");
}

void take_warnings() {
  kr::api().set_warning_handler([](void* /*user*/, const char* /*message*/) { ++warnings; },
                                nullptr);
  kr::api().warn("from the guest");
  expect(warnings == 1, "the warnings");
  kr::api().set_warning_handler(nullptr, nullptr);
}

void queue_a_copy_of_own_memory() {
  kr::add_search_folder(TEST_PLUGINS "/deferred");
  Floats floats = {1, 2};
  const Tensor copy = in_own_memory(floats, {2}).to("deferred");
  copy.device().synchronize();
}

void use_a_type_with_a_handler() {
  const auto handler = [](kr::Call& call) {
    calls_seen = -1;
    return call.proceed();
  };
  const auto type = kr::TensorType::define({.name = "Watched", .override = kr::closure(handler)});
  kr::neg(kr::as_subclass(kr::ones({2}), type));
  expect(calls_seen == -1, "the call that a type saw");
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void guest_run(Keepsakes* out) {
  expect(calls_seen == 0, "the variables of a library that was loaded anew");
  run_models();
  take_warnings();
  queue_a_copy_of_own_memory();
  use_a_type_with_a_handler();
  expect(callbacks_owed.use_count() == 1, "the modes and storages that are still held");

  const Model stream = Model::load(fixture("pt/stream.pt"));
  const auto marker = kr::TensorType::define({.name = "Marker"});
  *out = {&kr::api(),
          {stream.attribute("gain").tensor().release(),
           Tensor(stream(kr::ones({2})).values().at(0).tensor()).release(),
           kr::as_subclass(Tensor::of<float>({2, 3}), marker).release()}};
}
