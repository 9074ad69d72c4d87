#include "files/format.hpp"

#include "file_bytes.hpp"
#include "files/mapped_file.hpp"
#include "support/zip_writer.hpp"

using files::Format;

namespace {

Format format_of_fixture(const std::string& name) {
  return files::format_of(files::map_file(fixture(name)));
}

doctest::String refusal_of(const std::string& content) {
  return error_of([&] { files::open_model(bytes_of(content)); });
}

}  // namespace

TEST_CASE("the files of PyTorch and NumPy are told apart by content") {
  CHECK(format_of_fixture("pt2/mlp.pt2") == Format::pt2);
  CHECK(format_of_fixture("pt2_newest/cond.pt2") == Format::pt2);
  CHECK(format_of_fixture("pt/stream.pt") == Format::torchscript);
  CHECK(format_of_fixture("pt2/mlp.0.in.safetensors") == Format::safetensors);
  CHECK(format_of_fixture("npy/float32.npy") == Format::npy);
}

TEST_CASE("a checkpoint given as a model is named, with the way to export") {
  for (const std::string name : {"state_dict.pt", "whole_model.pt", "legacy.pt"}) {
    const doctest::String error = refusal_of(content_of(fixture("refused/" + name)));
    CHECK(error == Contains("a checkpoint from torch.save"));
    CHECK(error == Contains("torch.export.export("));
  }
}

TEST_CASE("other files given as a model are named") {
  CHECK(refusal_of("\x08\x09\x12\x07pytorch") == Contains("an ONNX model"));
  CHECK(refusal_of("GGUF\3") == Contains("a GGUF model"));
  CHECK(refusal_of("version https://git-lfs.github.com/spec/v1\n") == Contains("git lfs pull"));
  CHECK(refusal_of("\xef\xbb\xbf\n<!DOCTYPE HTML><p>Sign in") == Contains("an HTML page"));
  CHECK(refusal_of(zip_of({{"x.npy", ""}})) == Contains(".npz"));
  CHECK(refusal_of(zip_of({{"model.pt2", ""}})) == Contains("unpack it first"));
  CHECK(refusal_of(zip_of({{"serialized_exported_program.json", ""}})) ==
        Contains("newer PyTorch"));
  CHECK(refusal_of("?") == Contains("a file of an unknown kind"));
}
