#include "command.hpp"

#include <unistd.h>

namespace {

// Runs with `-o`, and compares with what PyTorch gave for `call`, such as "mlp.0".
void check_run(const std::string& call, Words arguments) {
  const ScratchFolder folder;
  const std::string out = folder / "out.safetensors";
  arguments.insert(arguments.begin(), {"run", pt2(call.substr(0, call.find('.'))), "-o", out});
  CHECK(output_of(arguments).empty());
  check_same_tensors(out, saved(call + ".out"));
}

}  // namespace

TEST_CASE("the demo model reads each sample digit") {
  for (int digit = 0; digit <= 9; ++digit) {
    const std::string sample = kr::text(KEYRAIL_DIGITS "/samples/", digit, ".npy");
    const Words lines = lines_of(output_of({"run", KEYRAIL_DIGITS "/digits.pt2", sample}));
    REQUIRE(lines.size() == 2);
    CHECK(lines[0] == kr::text("digit: tensor([", digit, "])"));
    CHECK(lines[1].starts_with("confidence: tensor(["));
  }
}

TEST_CASE("with no argument, the sample inputs are used") {
  check_run("mlp.0", {});
  check_run("nested.0", {});
  check_run("constant_scalars.0", {});
}

TEST_CASE("numbered keys fill the tensor inputs depth first") {
  check_run("mlp.1",
            {saved("mlp.1.in"), "--device", "cpu", "--threads", "1", "--fallback", "error"});
  check_run("nested.0", {saved("nested.0.in"), "--method", "forward"});
}

TEST_CASE("arrays, numbered keys and named keys can be mixed") {
  const ScratchFolder folder;
  const kr::FileTensors in = kr::read_tensor_file(saved("nested.0.in")).tensors;
  kr::write_npy(folder / "first.npy", in.at("0"));
  kr::write_safetensors(folder / "next", {{"0", in.at("1")}, {"1", in.at("2")}});
  kr::write_safetensors(folder / "named",
                        {{"scale", in.at("5")}, {"a", in.at("4")}, {"table['b']", in.at("3")}});

  check_run("nested.0", {folder / "named", folder / "first.npy", folder / "next"});
}

TEST_CASE("an input may come from a pipe") {
  const std::string input = content_of(saved("mlp.1.in"));
  const auto feed = [&] {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) == 0 && write(ends[1], input.data(), input.size()) > 0) {
      dup2(ends[0], STDIN_FILENO);
      close(ends[1]);
    }
  };
  CHECK(output_of({"run", pt2("mlp"), "/dev/stdin"}, feed) ==
        output_of({"run", pt2("mlp"), saved("mlp.1.in")}));
}

TEST_CASE("literals fill the other inputs, and fixed ones may be left out") {
  for (const char* six : {"6", "+6", "0x6", "0b1_10", "(6,)", "[6]"}) {
    check_run("dynamic_int.1", {saved("dynamic_int.1.in"), six});
  }
  check_run("constant_scalars.0", {saved("constant_scalars.0.in"), "3", "True", "5e-1"});
  check_run("constant_scalars.0", {"[3, True]", saved("constant_scalars.0.in"), ".5"});
  check_run("constant_scalars.0", {saved("constant_scalars.0.in")});
}

TEST_CASE("a negative number is an argument, not an option") {
  const std::vector<std::pair<std::string, std::string>> readings = {{"-2.5", "-2.5"},
                                                                     {"-.25", "-0.25"},
                                                                     {"-1e-2", "-0.01"},
                                                                     {"-inf", "-inf"},
                                                                     {"'a\\'b'", "'a'b'"}};
  for (const auto& [word, reading] : readings) {
    CHECK(failure_of({"run", pt2("constant_scalars"), saved("constant_scalars.0.in"), "3", "True",
                      word}) == Contains(("gain = " + reading).c_str()));
  }
}

TEST_CASE("one output is printed as PyTorch prints it, and nested ones with labels") {
  const ScratchFolder folder;
  kr::write_npy(folder / "x.npy", kr::Tensor::of<float>({2, 4, -6, 0}));
  CHECK(output_of({"run", pt2("constant_scalars"), folder / "x.npy"}) ==
        "tensor([2., 1., 6., 3.])\n");
  CHECK(output_of({"run", pt2("dynamic_int"), folder / "x.npy", "3"}) ==
        "[0]: tensor([  9.,  15., -15.,   3.])\n[1]: 7\n");

  Words labels = lines_of(output_of({"run", pt2("nested")}));
  for (std::string& line : labels) {
    line.erase(line.find(':'));
  }
  CHECK(labels == Words{"[0]", "[1].product", "[1].rest[0]", "[1].rest[1]"});
}

TEST_CASE("one output can be saved as .npy, over an older file") {
  const ScratchFolder folder;
  kr::write_npy(folder / "x.npy", kr::Tensor::of<float>({2, 4, -6, 0}));
  output_of({"run", pt2("constant_scalars"), folder / "x.npy", "-o", folder / "x.npy"});
  CHECK(kr::read_tensor(folder / "x.npy").to_vector<float>() == std::vector<float>{2, 1, 6, 3});
  CHECK(folder.names() == Words{"x.npy"});
}

TEST_CASE("a model that writes to its input leaves the input's file as it was") {
  const ScratchFolder folder;
  const std::string original = content_of(saved("input_mutation.0.in"));
  check_run("input_mutation.0", {folder.write("in", original)});
  CHECK(content_of(folder / "in") == original);
}

TEST_CASE("logging shows the model's calls, with their modules, and nothing else") {
  const Outcome outcome =
      keyrail_command({"run", "--mode", "logging:level=function", pt2("mlp"), saved("mlp.0.in")});
  const Words log = lines_of(outcome.err);
  REQUIRE(log.size() == 5);
  CHECK(log[0] ==
        "[cpu] aten::linear(float32[1, 48], float32[64, 48], bias=float32[64]) -> float32[1, 64]"
        "  # 0");
  CHECK(outcome.out == output_of({"run", pt2("mlp")}));
}

TEST_CASE("modes are entered in the order given, so the last one's line ends last") {
  const Outcome outcome = keyrail_command(
      {"run", pt2("mlp"), "--mode", "logging:format=json", "--mode", "logging:format=text"});
  const Words log = lines_of(outcome.err);
  REQUIRE(log.size() >= 2);
  CHECK(log[0].starts_with("{\"operator\": "));
  CHECK(log[1].starts_with("[cpu] "));
}

TEST_CASE("no library is taken from the working directory") {
  const ScratchFolder folder;
  for (const char* name : {"libc.so.6", "libstdc++.so.6", "libz.so.1", "libgomp.so.1"}) {
    folder.write(name, "not a library");
  }
  const auto in_folder = [&] { std::filesystem::current_path(folder.path()); };
  CHECK(output_of({"run", pt2("mlp")}, in_folder).starts_with("tensor("));
}
