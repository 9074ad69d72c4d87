// Models, trees of values and files of tensors.
#include "failure.hpp"
#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <keyrail/keyrail.hpp>
#include <keyrail/model.hpp>
#include <keyrail/tensor_files.hpp>
#include <keyrail/value_tree.hpp>

#include <set>

namespace {

using kr::Tensor;
using kr::ValueTree;
using Floats = std::vector<float>;

Floats floats(const kr::Output& output) { return output.tensor().to_vector<float>(); }

}  // namespace

TEST_CASE("an exported model") {
  std::set<kr::ModelStage> stages;
  const kr::ModelProgress note = [&](kr::ModelStage stage, uint64_t /*done*/, uint64_t /*total*/) {
    stages.insert(stage);
  };
  const kr::ModelOptions options = {.device = "cpu",
                                    .threads = 1,
                                    .fallback = kr::Fallback::warn,
                                    .allow_unsupported = false,
                                    .progress = note,
                                    .wrap_weights = "",
                                    .optimize = true};
  const kr::Model model = kr::Model::load(KEYRAIL_FIXTURES "/pt2/mlp.pt2", options);
  CHECK((model.device().is_host() && kr::Device(kr_model_device(model.raw())).is_host()));
  CHECK(model.methods() == std::vector<std::string>{"forward"});
  CHECK(model.extra_files().empty());
  CHECK(failure_of([&] { model.extra_file("labels"); }) == kr::ErrorKind::not_found);

  const kr::Method forward = model.method("forward");
  CHECK((forward.name() == forward.raw()->name && forward.inputs()[0]->sizes[1] == 48));
  CHECK(forward.outputs().size() == 1);
  const std::vector<kr::Value> samples = forward.sample_inputs();
  CHECK(forward.graph(kr::GraphFormat::json).starts_with("{"));
  CHECK(forward.optimized_graph(samples, kr::GraphFormat::text).c_str() == Contains("linear"));

  const Tensor x = kr::read_tensor(KEYRAIL_FIXTURES "/pt2/mlp.0.in.safetensors");
  const auto is_right = [y = kr::read_tensor(KEYRAIL_FIXTURES "/pt2/mlp.0.out.safetensors")](
                            const Tensor& result) { return kr::allclose(result, y, 1e-4, 1e-5); };
  const std::array boxed = {kr::box(x)};
  CHECK((is_right(model(x).tensor()) && is_right(forward(x).tensor())));
  CHECK(is_right(forward.run(std::array{kr::Value(x)}).tensor()));
  CHECK(is_right(forward.run_boxed(boxed).tensor()));
  CHECK((stages == std::set{kr::ModelStage::load, kr::ModelStage::run}));

  kr::PreparedMethod prepared = forward.prepare(x);
  const std::vector<Tensor> first = prepared.make_outputs();
  const std::vector<Tensor> second = prepared.make_outputs();
  prepared.run_into(first, x);
  forward.prepare_boxed(boxed).run_boxed_into(second, boxed);
  CHECK((is_right(first[0]) && is_right(second[0]) && prepared.raw()->output_count == 1));
}

TEST_CASE("a script with state") {
  const kr::Model model = kr::Model::load(KEYRAIL_FIXTURES "/pt/stream.pt");
  model.set_attribute("calls", 10);
  const kr::Model clone = model.clone();
  model.cancel();
  const kr::Output output =
      model.method().call({Tensor::of<float>({1, 1}), ValueTree(8000).named("rate")});
  CHECK((output.kind() == KR_STRUCTURE_TUPLE && output.size() == 2));
  CHECK((output.values().size() == 2 && output.raw().child_count == 2));
  CHECK((floats(output[0]) == Floats{2, 3} && output[0].key().empty()));
  CHECK(output[1].value().as<int64_t>() == 11);
  CHECK(failure_of([&] { output["total"]; }) == kr::ErrorKind::not_found);

  const ScratchFolder folder;
  clone.set_attribute("total", output[0].tree());
  clone.save(folder / "saved");
  const kr::Model saved = kr::Model::load(folder / "saved");
  CHECK(floats(saved.attribute("total")) == Floats{2, 3});
  CHECK(saved.attribute("calls").value().as<int64_t>() == 10);
}

TEST_CASE("trees") {
  const ValueTree object(KR_STRUCTURE_OBJECT, {ValueTree(1).named("count")}, "Counter");
  const ValueTree tree = ValueTree::dict(
      {{"a", ValueTree::tuple({ValueTree(), object})}, {"b", ValueTree::list({1, 2, 3})}});
  const ValueTree copy = ValueTree::copy_of(tree.raw());
  CHECK(copy.raw().children[0].children[1].kind == KR_STRUCTURE_OBJECT);
  CHECK(copy.raw().children[1].child_count == 3);
}

TEST_CASE("files of tensors") {
  const ScratchFolder folder;
  const Tensor x = Tensor::of<float>({1, 2});
  kr::check_writable(folder / "x.npy");
  kr::write_npy(folder / "x.npy", x);
  CHECK(kr::read_tensor_file(folder / "x.npy").format == kr::FileFormat::npy);

  kr::write_safetensors(folder / "x", kr::FileTensors{{"x", x}}, kr::FileMetadata{{"by", "me"}});
  const kr::TensorFile file = kr::read_tensor_file(folder / "x");
  CHECK((file.format == kr::FileFormat::safetensors && file.metadata.at("by") == "me"));
  CHECK(file.tensors.at("x").to_vector<float>() == Floats{1, 2});
}
