// TorchScript archives at the command line.
#include "command.hpp"

namespace {

kr::Tensor floats(std::initializer_list<float> values) { return kr::Tensor::of<float>(values); }

class Signatures {
 public:
  /// Its path.
  std::string file(const kr::FileTensors& tensors) {
    std::string path = folder_ / kr::text(count_++, ".safetensors");
    kr::write_safetensors(path, tensors);
    return path;
  }

  static Words command(const std::string& method, Words arguments) {
    arguments.insert(arguments.begin(), {"run", fixture("pt/signatures.pt"), "--method", method});
    return arguments;
  }
  static std::string run(const std::string& method, const Words& arguments) {
    return output_of(command(method, arguments));
  }

 private:
  ScratchFolder folder_;
  int count_ = 0;
};

}  // namespace

TEST_CASE("an archive runs, is timed and shows its graph as an export does") {
  const ScratchFolder folder;
  const std::string model = fixture("pt_1.12/convnet.scripted.pt");
  const std::string input = fixture("pt_1.12/convnet.in.safetensors");
  output_of({"run", model, input, "-o", folder / "out.safetensors"});
  check_same_tensors(folder / "out.safetensors", fixture("pt_1.12/convnet.out.safetensors"));
  CHECK(output_of({"bench", model, input, "--runs", "2"}).c_str() == Contains("median call"));
  CHECK(output_of({"graph", model}).c_str() == Contains("aten::conv2d"));
}

TEST_CASE_FIXTURE(Signatures, "spare tensors fill a list or an optional tuple") {
  const std::string three = file({{"0", floats({1})}, {"1", floats({20})}, {"2", floats({300})}});
  CHECK(run("total", {three}) == "tensor([321.])\n");
  CHECK(run("total", {three, "2", file({{"bias", floats({0.5})}})}) == "tensor([642.5000])\n");
  CHECK(run("total", {three, file({{"bias", floats({4})}})}) == "tensor([325.])\n");
  CHECK(run("step", {three}) == "[0]: tensor([1.])\n[1]: tensor([-280.])\n");
  CHECK(run("step", {file({{"x", floats({5})}}), "None"}) == "tensor([5.])\n");
  CHECK(failure_of(command("total", {"2"})) == Contains("xs is missing"));
}

TEST_CASE_FIXTURE(Signatures, "other keys fill a dict, whose results are labelled") {
  const std::string table = file({{"a", floats({1, 2})}, {"table['prefix']", floats({1})}});
  CHECK(run("sizes", {table, "'n_'"}) == "n_a: [2]\nn_prefix: [1]\n");
}

TEST_CASE_FIXTURE(Signatures, "a literal stays whole where a container is wanted") {
  CHECK(run("count", {"['a', 'b']", "{1: 0.5, 2: 2}"}) == "[0]: 2\n[1]: 2.5\n");
  CHECK(run("count", {"[]", "{}"}) == "[0]: 0\n[1]: 0.0\n");
  CHECK(run("kind", {"0.5"}) == "'float'\n");
  CHECK(run("kind", {"[1, 2, 3]"}) == "'list'\n");
  CHECK(failure_of(command("count", {"[1]", "{}"})) == Contains("1 in place of str"));
}

TEST_CASE_FIXTURE(Signatures, "a list of results is saved with the place of each") {
  const std::string out = file({});
  run("step", {file({{"0", floats({1})}, {"1", floats({2})}, {"2", floats({3})}}), "-o", out});
  CHECK(kr::read_tensor_file(out).metadata.at("1") == "output[1]");
}
