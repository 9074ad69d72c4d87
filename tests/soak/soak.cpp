// Makes many small calls and loads many models, and fails unless the process stays the same size.
//
//   soak CALLS LOADS
#include <keyrail/discovery.hpp>
#include <keyrail/keyrail.hpp>
#include <keyrail/names.hpp>
#include <keyrail/tensor_files.hpp>

#include <unistd.h>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <thread>

#include "usage.hpp"

namespace {

namespace kr = keyrail;

/// It is given the number of its turn.
using Task = std::function<void(int64_t turn)>;

constexpr int intervals = 10;

template <class Body>
void must_fail(const Body& body) {
  try {
    body();
  } catch (const kr::Error&) {
    return;
  }
  kr::fail(kr::ErrorKind::runtime, "what was meant to fail did not");
}

// Each makes at least one call.
std::vector<Task> small_calls() {
  const kr::Tensor x = kr::ones({4, 8});
  const kr::Tensor named = kr::rename(x, {"N", "C"});
  const kr::Tensor total = kr::zeros({4, 8});
  const kr::Tensor remote = x.to("deferred");
  const kr::ModeRef profiler("profiler:file=/dev/null");
  return {
      [=](int64_t) { kr::relu(x + x); },
      [=](int64_t turn) { kr::add_(total, kr::full({8}, turn % 3 - 1)); },
      [=](int64_t) { kr::mm(x, kr::t(x)); },
      [=](int64_t) { kr::sum(kr::softmax(x, 1)).item(); },
      [=](int64_t turn) {
        kr::zeros({turn % 97, 3});
      },
      [=](int64_t turn) {
        kr::select(kr::view(x, {2, 2, 8}), 2, turn % 8);
      },
      [=](int64_t) { kr::cat(kr::split(x, 2, 1), 0); },
      [=](int64_t) { kr::randn({5}); },
      [=](int64_t) { (named * named).names(); },
      [=](int64_t turn) {
        kr::rename(x, {"N", kr::text("C", turn % 7)});
      },
      [=](int64_t) {
        const kr::Scope scope({.fallback = kr::Fallback::allow});
        kr::neg(remote).to_vector<float>();
      },
      [=](int64_t) {
        const kr::ModeGuard logging("logging:file=/dev/null");
        kr::exp(x);
      },
      [=](int64_t turn) {
        const kr::ModeGuard outer("check_numerics");
        const kr::ModeGuard inner("no_dispatch");
        kr::exp(x);
        if (turn % 16 == 0) {
          const kr::ModeGuard again(profiler.raw());
          kr::exp(x);
        }
      },
      [=](int64_t turn) { must_fail([&] { kr::select(x, 0, 4 + turn); }); },
      [=](int64_t turn) { must_fail([&] { kr::Operator(kr::text("aten::absent_", turn)); }); },
      [=](int64_t turn) {
        if (turn % 64 == 0) {
          std::thread([&] { must_fail([&] { named + kr::t(named); }); }).join();
        }
        kr::t(named);
      },
  };
}

std::string fixture(const std::string& name) { return FIXTURES "/" + name; }

Task load_and_run(const std::string& file, const kr::Tensor& input) {
  return [=](int64_t turn) {
    const kr::ModelOptions options{.device = turn % 4 == 3 ? "deferred" : "",
                                   .fallback = kr::Fallback::allow,
                                   .optimize = turn % 4 != 2};
    kr::Model::load(fixture(file), options)(input).tensor().to_vector<float>();
  };
}

Task load_and_run(const std::string& file, const std::string& call) {
  return load_and_run(file,
                      kr::read_tensor_file(fixture(call + ".in.safetensors")).tensors.at("0"));
}

std::vector<Task> model_loads(const std::string& scratch_file) {
  const std::array refused = {"refused/unknown_operators.pt2", "refused/quantised.pt",
                              "refused/state_dict.pt", "npy/float32.npy", "absent.pt2"};
  return {
      load_and_run("pt2/convnet.pt2", "pt2/convnet.0"),
      load_and_run("pt2/mlp.pt2", "pt2/mlp.0"),
      load_and_run("pt2/cond.pt2", "pt2/cond.0"),
      load_and_run("pt/convnet.scripted.pt", "pt/convnet"),
      load_and_run("pt/encoder.traced.pt", "pt/encoder"),
      load_and_run("pt/recurrent.scripted.pt", "pt/recurrent"),
      load_and_run("saved/version_1.safetensors", kr::ones({2})),
      [](int64_t) {
        const kr::Model model = kr::Model::load(fixture("saved/version_1.safetensors")).clone();
        must_fail([&] { model(kr::ones({2}), -1.0); });
      },
      [=](int64_t turn) {
        must_fail([&] { kr::Model::load(fixture(refused[turn % refused.size()])); });
      },
      [=](int64_t) {
        kr::Model::load(fixture("pt/convnet.traced.pt")).save(scratch_file);
        kr::Model::load(scratch_file)(kr::ones({2, 3, 8, 8}));
      },
  };
}

/// Does its tasks in turn.
class Rota {
 public:
  explicit Rota(std::vector<Task> tasks) : tasks_(std::move(tasks)) {}

  void advance(int64_t count) {
    for (const int64_t end = done_ + count; done_ < end; ++done_) {
      tasks_[done_ % std::ssize(tasks_)](done_ / std::ssize(tasks_));
    }
  }

 private:
  std::vector<Task> tasks_;
  int64_t done_ = 0;
};

using Usage = std::array<int64_t, resources.size()>;

Usage print_usage(int64_t calls, int64_t loads) {
  Usage usage{};
  std::printf("%14ld%14ld", calls, loads);
  for (size_t i = 0; i < resources.size(); ++i) {
    usage[i] = resources[i].measure();
    std::printf("%14ld", usage[i]);
  }
  std::printf("\n");
  std::fflush(stdout);
  return usage;
}

// Gives what grew.
std::vector<std::string> soak(int64_t calls, int64_t loads, const std::string& scratch_file) {
  Rota calling(small_calls());
  Rota loading(model_loads(scratch_file));
  // Every variant of every task, so that plugins are loaded and caches are full.
  calling.advance(20'000);
  loading.advance(200);

  std::printf("%14s%14s", "calls", "loads");
  for (const Resource& resource : resources) {
    std::printf("%14s", resource.name.data());
  }
  std::printf("\n");
  const Usage first = print_usage(0, 0);
  Usage last = first;
  for (int done = 1; done <= intervals; ++done) {
    calling.advance(calls / intervals);
    loading.advance(loads / intervals);
    last = print_usage(calls / intervals * done, loads / intervals * done);
  }

  std::vector<std::string> grown;
  for (size_t i = 0; i < resources.size(); ++i) {
    if (last[i] - first[i] > resources[i].tolerance) {
      grown.push_back(kr::text(resources[i].name, " grew by ", last[i] - first[i]));
    }
  }
  return grown;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: soak CALLS LOADS\n", stderr);
    return 2;
  }
  const int64_t descriptors = open_descriptors();
  const std::string scratch_file =
      std::filesystem::temp_directory_path() / kr::text("keyrail-soak-", getpid(), ".safetensors");
  std::vector<std::string> faults;
  try {
    kr::ignore_environment();
    kr::add_search_folder(DEFERRED_FOLDER);
    faults = soak(std::stoll(argv[1]), std::stoll(argv[2]), scratch_file);
  } catch (const std::exception& error) {
    faults.emplace_back(error.what());
  }
  unlink(scratch_file.c_str());
  if (open_descriptors() != descriptors) {
    faults.emplace_back("descriptors were left open");
  }
  std::puts(faults.empty() ? "flat" : kr::text("FAILED: ", faults).c_str());
  return faults.empty() ? 0 : 1;
}
