// Against the kernels of tests/support/faulty, on a device that queues its work.
#include <keyrail/keyrail.hpp>
#include <keyrail/tensor_files.hpp>

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <cmath>

using kr::Tensor;

namespace {

kr::Device device() {
  setenv("KEYRAIL_PLUGIN_PATH", TEST_PLUGINS, 1);
  return "deferred";
}

struct Outcome {
  int status;
  /// Both streams.
  std::string output;
};

Outcome shell(const std::string& command) {
  device();
  const ScratchFolder folder;
  const std::string line =
      kr::text("PATH='" COMMAND_FOLDER "'; ", command, " >'", folder / "out", "' 2>&1");
  const int status = std::system(line.c_str());
  return {WEXITSTATUS(status), content_of(folder / "out")};
}

std::string line_after(const std::string& report, const std::string& start) {
  INFO(report);
  const size_t found = report.find("\n  " + start);
  REQUIRE(found != std::string::npos);
  const size_t first = found + 3 + start.size();
  return report.substr(first, report.find('\n', first) - first);
}

// Runs the command in a report, with no other setting, and expects the same finding.
void check_replays(const std::string& report) {
  const Outcome again = shell("unset KEYRAIL_PLUGIN_PATH; " + line_after(report, "replay: "));
  CHECK(again.status == 1);
  const std::string call = "call: " + line_after(report, "call: ") + "\n  ";
  CHECK(line_after(again.output, call) == line_after(report, call));
}

std::string report_on(const std::function<void()>& body, kr::ModeOptions options = {}) {
  static const ScratchFolder folder;
  device();
  options.emplace("save", folder.path());
  const kr::Scope scope({.fallback = kr::Fallback::allow});
  const kr::ModeGuard compare("compare", options);
  return error_of(body).c_str();
}

std::string run_fixture(const std::string& name, const std::string& options) {
  return kr::text("keyrail run '" KEYRAIL_FIXTURES "/pt2/", name,
                  ".pt2' --device deferred --fallback allow --mode compare:", options);
}

Tensor floats(kr::List<float> numbers) { return Tensor::of<float>(numbers).to(device()); }

}  // namespace

TEST_CASE("the wrong kernel in a model is found, with its place, and its call can be replayed") {
  const ScratchFolder scratch;
  const std::string folder = scratch / "it's $(here)";
  std::filesystem::create_directory(folder);
  setenv("FOLDER", folder.c_str(), 1);

  // The convolution before this one is right.
  const Outcome found = shell(run_fixture("convnet", "save=\"$FOLDER\""));
  CHECK(found.status == 1);
  CHECK(found.output.find("aten::convolution: deferred differs from cpu\n") != std::string::npos);
  CHECK(line_after(found.output, "call: ").ends_with("groups=8)"));
  CHECK(line_after(found.output, "at ").starts_with("depthwise ("));
  check_replays(found.output);
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 1);
}

TEST_CASE("a saved call keeps its strides, and is right on the reference device") {
  const ScratchFolder folder;
  const Outcome found = shell(run_fixture("transformer", "save=" + folder.path()));
  CHECK(line_after(found.output, "call: ").starts_with("aten::scaled_dot_product_attention("));
  check_replays(found.output);

  const Outcome right = shell(kr::text("keyrail replay ", folder / folder.names().at(0),
                                       " --device cpu --mode compare:reference=cpu"));
  CHECK(right.status == 0);
  CHECK(right.output.starts_with("compare: no call could be compared with cpu"));
  CHECK(right.output.find("\ntensor([[[[") != std::string::npos);
}

TEST_CASE("a model whose kernels are right passes, also through KEYRAIL_MODES") {
  const Outcome outcome = shell("KEYRAIL_MODES=compare keyrail run '" KEYRAIL_FIXTURES
                                "/pt2/mlp.pt2' --device deferred --fallback allow");
  CHECK(outcome.status == 0);
  CHECK(outcome.output.starts_with("tensor([["));
  CHECK(outcome.output.find("\ncompare: 0 of ") != std::string::npos);
}

TEST_CASE("with action=warn the model runs on, and each wrong operator is reported") {
  const Outcome outcome = shell(run_fixture("convnet", "action=warn,save=none"));
  CHECK(outcome.status == 0);
  CHECK(outcome.output.starts_with("warning: aten::convolution: deferred differs from cpu"));
  CHECK(line_after(outcome.output, "at ").starts_with("depthwise ("));
  CHECK(outcome.output.find("\ncompare: 1 of ") != std::string::npos);
}

TEST_CASE("a kernel that is wrong only in place is found and replayed") {
  CHECK(report_on([] { kr::neg(floats({0, 3, NAN})); }) == "(nothing was thrown)");
  const std::string report = report_on([] { kr::neg_(floats({0, 3, NAN})); });
  CHECK(line_after(report, "the result ") ==
        "is 3 at [1], not -3; 1 of its 3 numbers differs beyond rtol=1e-04,atol=1e-06");
  check_replays(report);
}

TEST_CASE("integers must be equal, and a written argument is saved as it was before") {
  const ScratchFolder folder;
  const Tensor x = Tensor::of<int64_t>({7, 8}).to(device());
  const std::string report =
      report_on([&] { kr::fill_(x, (int64_t{1} << 53) + 1); }, {{"save", folder.path()}});
  CHECK(line_after(report, "self ") ==
        "is 9007199254740992 at [0], not 9007199254740993; 2 of its 2 numbers differ");
  CHECK(kr::read_tensor(folder / folder.names().at(0)).to_vector<int64_t>() == Ints{7, 8});
  check_replays(report);
}

TEST_CASE("lists with gaps and strings are saved, and the tolerance can be set") {
  const Tensor square = kr::view(floats({1, 2, 3, 4}), {2, 2});
  const Tensor swap = Tensor::of<int64_t>({1, 0}).to(device());
  check_replays(report_on([&] { kr::index(square, {Tensor(), swap}); }));

  // The two forms of gelu are 4.4e-4 apart here.
  const auto gelu = [] { kr::gelu(floats({2.5}), "tanh"); };
  check_replays(report_on(gelu, {{"rtol", "0"}, {"atol", "3e-4"}}));
  CHECK(report_on(gelu, {{"rtol", "0"}, {"atol", "6e-4"}}) == "(nothing was thrown)");
  CHECK(report_on(gelu, {{"rtol", "0"}, {"ignore", "gelu"}}) == "(nothing was thrown)");
}

TEST_CASE("bad options are refused, and a failure to save does not hide the difference") {
  device();
  CHECK(error_of([] { kr::ModeGuard("compare:rtol=small"); }) == Contains("takes a number"));
  CHECK(error_of([] { kr::ModeGuard("compare:atol=-1"); }) == Contains("takes a number"));
  CHECK(error_of([] { kr::ModeGuard("compare:reference=abacus"); }) == Contains("\"abacus\""));
  CHECK(error_of([] { kr::ModeGuard("compare:save=/nonexistent"); }) ==
        Contains("cannot save a call's inputs in /nonexistent: No such file or directory"));

  const ScratchFolder folder;
  const auto lose_folder = [&] {
    std::filesystem::remove(folder.path());
    kr::neg_(floats({1}));
  };
  const std::string report = report_on(lose_folder, {{"save", folder.path()}});
  CHECK(line_after(report, "the result ").starts_with("is 1 at [0], not -1"));
  CHECK(line_after(report, "cannot save ").ends_with(folder.path() + "/ does not exist"));
}

TEST_CASE("calls that were saved in format 1 replay") {
  const std::pair<const char*, const char*> calls[] = {
      // Two groups: [1, 2] * [3, 4] + [10, 20].
      {"convolution", "tensor([[[13.],\n         [28.]]])\n"},
      // Of 2.5, with tanh.
      {"gelu", "tensor([2.4849])\n"},
      // Columns 1 and 0 of the transpose of [[1, 2], [3, 4]].
      {"index", "tensor([[3., 1.],\n        [4., 2.]])\n"},
      // Of [1, -2], in place.
      {"neg", "tensor([-1.,  2.])\n"}};
  for (const auto& [name, result] : calls) {
    const std::string file = kr::text(KEYRAIL_FIXTURES "/saved/calls/1_", name, ".safetensors");
    CHECK(shell("keyrail replay --device cpu '" + file + "'").output == result);
  }
}

TEST_CASE("a saved call that lacks an operator's last argument is replayed with its default") {
  const ScratchFolder folder;
  kr::TensorFile saved = kr::read_tensor_file(KEYRAIL_FIXTURES "/saved/calls/1_gelu.safetensors");
  REQUIRE(saved.metadata.erase("approximate") == 1);
  kr::write_safetensors(folder / "older", saved.tensors, saved.metadata);
  CHECK(shell("keyrail replay --device cpu " + folder / "older").output == "tensor([2.4845])\n");
}

TEST_CASE("replay refuses a file that is not a saved call, or is damaged") {
  const ScratchFolder folder;
  report_on([] { kr::neg_(floats({1, 2})); }, {{"save", folder.path()}});
  const kr::TensorFile saved = kr::read_tensor_file(folder / folder.names().at(0));
  const auto error_with = [&](const std::string& key, const std::string& value) {
    kr::FileMetadata metadata = saved.metadata;
    metadata[key] = value;
    kr::write_safetensors(folder / "damaged", saved.tensors, metadata);
    const Outcome outcome = shell("keyrail replay " + folder / "damaged");
    CHECK(outcome.status == 1);
    return doctest::String(outcome.output.c_str());
  };
  CHECK(error_with("self", "Tensor[] 1") == Contains("it has no entry \"self.0\""));
  CHECK(error_with("call.format", "2") == Contains("in the format \"2\""));
  CHECK(error_with("self", "widget") == Contains("the entry \"self\" is damaged"));
  CHECK(error_with("self.offset", "-1") == Contains("the entry \"self.offset\" is damaged"));
  CHECK(error_with("self.strides", "[1.5]") == Contains("\"self.strides\" is damaged"));
  CHECK(error_with("self.strides", "[-1]") == Contains("damaged: "));
  CHECK(error_with("self.strides", "[]") == Contains("do not fit"));
  CHECK(error_with("self.dtype", "float64") == Contains("do not fit"));
  CHECK(shell("keyrail replay '" KEYRAIL_FIXTURES "/npy/vector.npy'")
            .output.find("is not a call that the compare mode saved") != std::string::npos);
}
