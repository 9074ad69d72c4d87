// A host that goes on using tensors and models on the given device after main() has returned.
// Whatever goes wrong is an exception that nothing catches.
#include <atomic>
#include <cstdlib>
#include <thread>

#include "examples.hpp"

namespace {

const char* device = nullptr;

kr::Model load(const char* file) {
  return kr::Model::load(fixture(file), {.device = device, .fallback = kr::Fallback::allow});
}

// It reaches the tables that the readers, the compiler, the optimiser and the kernels keep.
void start_afresh() {
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  Example("pt2/convnet.0").run(load("pt2/convnet.pt2"));
  Example("pt_1.5/convnet").run(load("pt_1.5/convnet.scripted.pt"));
  add_many(device);
}

// Uses what it holds once more as it is destroyed.
struct Owner {
  ~Owner() {
    const kr::Scope quiet({.fallback = kr::Fallback::allow});
    expect(floats_of(tensor + weight) == Floats{3, 5}, "old tensors");
    example.checked(result);
    example.run(model);
  }

  Example example{"pt2/mlp.0"};
  kr::Model model = load("pt2/mlp.pt2");
  kr::Tensor result = example.run(model);
  kr::Tensor weight = load("pt/stream.pt").attribute("gain").tensor();
  kr::Tensor tensor = kr::Tensor::of<float>({1, 2}).to(device);
};

// Made before Keyrail's first use, and so destroyed after all that it makes.
std::optional<Owner> earliest_static;
thread_local std::optional<Owner> earliest_of_thread;

std::atomic<int> rounds_of_detached_thread = 0;

[[noreturn]] void work_until_the_end() {
  const Owner owner;
  while (true) {
    owner.example.run(owner.model);
    add_many(device);
    ++rounds_of_detached_thread;
  }
}

void last_of_all() {
  start_afresh();
  for (const int rounds = rounds_of_detached_thread; rounds_of_detached_thread < rounds + 2;) {
    std::this_thread::yield();
  }
}

}  // namespace

int main(int /*argc*/, char** argv) {
  device = argv[1];
  std::atexit(last_of_all);
  earliest_of_thread.reset();
  kr::add_search_folder(TEST_PLUGINS "/deferred");

  std::thread([] {
    const kr::Scope quiet({.fallback = kr::Fallback::allow});
    work_until_the_end();
  }).detach();
  std::thread([] {
    earliest_of_thread.emplace();
    start_afresh();
  }).join();
  earliest_static.emplace();
  earliest_of_thread.emplace();
  start_afresh();
  static const Owner latest_static;
}
