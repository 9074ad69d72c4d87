// Each failure is one error and exit status 1, and leaves the output file as it was.
#include "command.hpp"

#include "files/mapped_file.hpp"
#include "files/zip_archive.hpp"
#include "support/zip_writer.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace {

doctest::String refusal_of(Words arguments, const std::function<void()>& prepare = {}) {
  const ScratchFolder folder;
  const std::string out = folder.write("out.safetensors", "earlier results");
  arguments.insert(arguments.begin(), {"run", "-o", out});
  doctest::String error = failure_of(arguments, 1, prepare);
  CHECK(content_of(out) == "earlier results");
  CHECK(folder.names() == Words{"out.safetensors"});
  return error;
}

std::vector<ZipRecord> records_of(const std::string& path) {
  const kr::files::ZipArchive archive(kr::files::map_file(path));
  std::vector<ZipRecord> records;
  for (const std::string& name : archive.names()) {
    records.push_back({"model/" + name, std::string(archive.read(name).text())});
  }
  return records;
}

std::string zeros_file(const ScratchFolder& folder, kr::IntList sizes, kr::DType dtype) {
  const kr::Tensor tensor = kr::Tensor::empty(sizes, dtype);
  std::memset(tensor.bytes(), 0, tensor.nbytes());
  kr::write_npy(folder / "x.npy", tensor);
  return folder / "x.npy";
}

}  // namespace

TEST_CASE("a missing, empty or truncated model is refused") {
  const ScratchFolder folder;
  const std::string whole = content_of(pt2("mlp"));
  CHECK(refusal_of({folder / "m.pt2"}) == Contains("m.pt2: there is no such file"));
  CHECK(refusal_of({folder.path()}) == Contains("is a folder"));
  CHECK(refusal_of({folder.write("m.pt2", "")}) == Contains("m.pt2: the file is empty"));
  // The sample inputs are a zip file too, so a cut just after them leaves a directory at the end.
  const size_t after_samples = whole.find("PK\5\6") + 22;
  for (const size_t size : {size_t{4}, whole.size() / 2, after_samples, whole.size() - 1}) {
    CHECK(refusal_of({folder.write("m.pt2", whole.substr(0, size))}) ==
          Contains("m.pt2: the file is cut short"));
  }
}

TEST_CASE("a foreign file is named for what it is, whatever its ending") {
  const ScratchFolder folder;
  CHECK(refusal_of({folder.write("m.pt2", "<html>404</html>")}) == Contains("an HTML page"));
  CHECK(refusal_of({fixture("npy/float32.npy"), pt2("mlp")}) == Contains("Give the model first"));
  for (const std::string name : {"state_dict.pt", "whole_model.pt", "legacy.pt"}) {
    const doctest::String error = refusal_of({fixture("refused/" + name)});
    CHECK(error == Contains((name + ": this is a checkpoint from torch.save").c_str()));
    CHECK(error == Contains("torch.export.save("));
  }
}

TEST_CASE("a model runs after it is zipped again, but not with a weight outside its storage") {
  const ScratchFolder folder;
  std::vector<ZipRecord> records = records_of(pt2("mlp"));
  for (ZipRecord& record : records) {
    record.deflate = true;
  }
  CHECK(output_of({"run", folder.write("m.pt2", zip_of(records))}) ==
        output_of({"run", pt2("mlp")}));

  for (ZipRecord& record : records) {
    if (record.name.ends_with("/weight_0")) {
      record.content.resize(record.content.size() - sizeof(float));
    }
  }
  const doctest::String error = refusal_of({folder.write("m.pt2", zip_of(records))});
  CHECK(error == Contains("0.weight"));
  CHECK(error == Contains("storage"));
}

TEST_CASE("every unsupported operator is listed at load") {
  const doctest::String error = refusal_of({fixture("refused/unknown_operators.pt2")});
  CHECK(error == Contains("acme::warp"));
  CHECK(error == Contains("acme::blend"));
}

TEST_CASE("too few or too many arguments are counted and named") {
  const ScratchFolder folder;
  const std::string x = zeros_file(folder, {4}, kr::DType::float32);
  CHECK(refusal_of({pt2("dynamic_int"), x}) ==
        Contains("expected 2 arguments, got 1: count is missing\n"
                 "  the model takes (x: float32[4], count: int)"));
  CHECK(refusal_of({pt2("dynamic_int"), x, "3", "4"}) ==
        Contains("expected 2 arguments, got 3: there is no input for 4"));
  CHECK(refusal_of({pt2("mlp"), saved("nested.0.in")}) == Contains("expected 1 argument, got 6"));
}

TEST_CASE("a wrong shape, dtype or kind names the argument, what was expected and what was given") {
  const ScratchFolder folder;
  const auto check_mentions = [](const doctest::String& error, const Words& parts) {
    for (const std::string& part : parts) {
      CHECK(error == Contains(part.c_str()));
    }
  };
  check_mentions(refusal_of({pt2("dynamic_int"), zeros_file(folder, {5}, kr::DType::float32), "3"}),
                 {"dynamic_int.pt2: ", "x = " + folder / "x.npy", "[4]", "[5]"});
  check_mentions(refusal_of({pt2("dynamic_int"), zeros_file(folder, {4}, kr::DType::float64), "3"}),
                 {"x = ", "float32", "float64"});
  check_mentions(refusal_of({pt2("dynamic_int"), "-7", "3"}), {"float32[4]", "int"});
}

TEST_CASE("a key must name one input that has no value yet") {
  const ScratchFolder folder;
  const kr::Tensor x = kr::Tensor::of<float>({1, 2, 3, 4});
  const auto error_for = [&](const kr::FileTensors& tensors) {
    kr::write_safetensors(folder / "in", tensors);
    return refusal_of({pt2("dynamic_int"), folder / "in", "3"});
  };
  CHECK(error_for({{"y\x1b[2J", x}}) == Contains("['y\\x1b[2J'] is not named after an input"));
  CHECK(error_for({{"x", x}, {"0", x}}) == Contains("the input x is given twice"));
  CHECK(error_for({{"1", x}}) == Contains("there is no input for"));
}

TEST_CASE("an argument that cannot be read is refused") {
  const ScratchFolder folder;
  const std::string array = content_of(fixture("npy/float32.npy"));
  CHECK(refusal_of({pt2("mlp"), folder / "x.npy"}) == Contains("x.npy: there is no such file"));
  CHECK(refusal_of({pt2("mlp"), folder.write("x.npy", array.substr(0, array.size() - 1))}) ==
        Contains("x.npy: the file is cut short"));
  CHECK(refusal_of({pt2("mlp"), "9223372036854775808"}) == Contains("does not fit in 64 bits"));
  for (const char* word : {"true", "1,2", "[1, 2", "'open", "1.2.3", "0x", ""}) {
    CHECK(refusal_of({pt2("mlp"), word}) == Contains("neither a file nor a Python literal"));
  }
}

TEST_CASE("an unknown device, mode or method lists the known ones") {
  CHECK(refusal_of({pt2("mlp"), "--device", "tpu"}) == Contains("cpu"));
  CHECK(refusal_of({pt2("mlp"), "--mode", "loging"}) == Contains("logging"));
  CHECK(refusal_of({pt2("mlp"), "--method", "predict"}) == Contains("forward"));
}

TEST_CASE("a log that cannot be written fails the run") {
  CHECK(refusal_of({pt2("mlp"), "--mode", "logging:file=/dev/full"}) == Contains("No space left"));
}

TEST_CASE("an output that cannot be written is refused before the model runs") {
  const ScratchFolder folder;
  CHECK(failure_of({"run", pt2("mlp"), "--mode", "logging", "-o", folder / "missing/out.npy"}) ==
        Contains("missing/ does not exist"));
  CHECK(failure_of({"run", pt2("nested"), "--mode", "logging", "-o", folder / "out.npy"}) ==
        Contains("the model has 4 outputs"));
  CHECK(folder.names().empty());
}

TEST_CASE("a write that fails halfway leaves the old output file") {
  const auto allow_small_files_only = [] {
    const rlimit limit{300, 300};
    setrlimit(RLIMIT_FSIZE, &limit);
  };
  CHECK(refusal_of({pt2("nested")}, allow_small_files_only) == Contains("File too large"));
}

TEST_CASE("a closed or full standard output is a failure") {
  const ScratchFolder folder;
  const auto closed = [] { close(STDOUT_FILENO); };
  const auto full = [] { dup2(open("/dev/full", O_WRONLY), STDOUT_FILENO); };
  const auto unread_pipe = [] {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) == 0) {
      dup2(ends[1], STDOUT_FILENO);
    }
  };
  CHECK(failure_of({"run", pt2("mlp"), "--mode", "logging:file=" + folder / "log"}, 1, closed) ==
        Contains("cannot write to standard output: it is closed"));
  CHECK(failure_of({"plugins"}, 1, full) == Contains("No space left"));
  CHECK(failure_of({"--help"}, 1, unread_pipe) == Contains("Broken pipe"));
}
