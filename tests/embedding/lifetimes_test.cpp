// Tensors that outlive what made them.
#include <thread>

#include "examples.hpp"
#include "support/installation.hpp"

using kr::Model;
using kr::Tensor;

TEST_CASE("results outlive their model and their thread, and later runs leave them alone") {
  kr::add_search_folder(TEST_PLUGINS "/deferred");
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  const Example first("pt2/convnet.0");
  const Example second("pt2/convnet.1");
  for (const char* device : {"cpu", "deferred"}) {
    for (const bool optimize : {false, true}) {
      Tensor whole;
      Tensor view;
      std::thread([&] {
        const Model model =
            Model::load(fixture("pt2/convnet.pt2"),
                        {.device = device, .fallback = kr::Fallback::allow, .optimize = optimize});
        whole = model.method().run(first.inputs()).tensor();
        view = kr::flatten(model.method().run(second.inputs()).tensor());
        model.method().run(first.inputs());
      }).join();
      CHECK_NOTHROW(first.checked(whole));
      CHECK_NOTHROW(second.checked(view));
    }
  }
}

TEST_CASE("a mapped weight and a view of it outlive their model and its file") {
  Tensor gain;
  Tensor view;
  {
    const ScratchFolder folder;
    std::filesystem::copy_file(fixture("pt/stream.pt"), folder / "stream.pt");
    gain = Model::load(folder / "stream.pt").attribute("gain").tensor();
    view = kr::narrow(Model::load(folder / "stream.pt").attribute("gain").tensor(), 0, 1, 1);
  }
  CHECK(floats_of(gain * 2) == Floats{4, 6});
  CHECK(floats_of(view) == Floats{3});
}

TEST_CASE("a prepared method and its outputs outlive their model") {
  const Example example("pt2/mlp.0");
  const Tensor input = example.inputs().at(0).tensor();
  std::vector<Tensor> outputs;
  {
    kr::PreparedMethod prepared = Model::load(fixture("pt2/mlp.pt2")).method().prepare(input);
    outputs = prepared.make_outputs();
    prepared.run_into(outputs, input);
  }
  CHECK_NOTHROW(example.checked(outputs.at(0)));
}

TEST_CASE("a tensor with queued work outlives its stream, its plugin and that plugin's files") {
  const std::string library = TEST_PLUGINS "/deferred/libkeyrail_deferred.so";
  const std::string rest = R"("provides": {"devices": ["deferred"]}, "priority": 1)";
  Tensor done;
  Tensor queued;
  {
    Installation installation;
    installation.load("passing", library, rest);
    const kr::Device device("deferred");
    const kr_backend& backend = device.backend();
    kr_stream stream = nullptr;
    kr::check(backend.stream_create(backend.state, 0, &stream));
    {
      kr::Scope scope;
      scope.set_stream(device, stream);
      done = Tensor::of<float>({1, 2}).to(device);
    }
    backend.stream_destroy(backend.state, 0, stream);
    queued = Tensor::of<float>({3, 4}).to(device);
    installation.load("passing", library, rest);
    CHECK_FALSE(kr::Device("deferred") == device);
  }
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  CHECK(floats_of(done + queued) == Floats{4, 6});
}
