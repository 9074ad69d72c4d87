#include "files/safetensors.hpp"

#include "file_bytes.hpp"
#include "support/zip_writer.hpp"

using namespace std::string_literals;

namespace {

kr::TensorFile read_parts(const std::string& header, const std::string& data) {
  return files::read_safetensors(bytes_of(little_endian(header.size(), 8) + header + data));
}

std::string entry(const char* name, const char* dtype, const char* shape, const char* offsets) {
  return kr::text('"', name, R"(":{"dtype":")", dtype, R"(","shape":)", shape,
                  R"(,"data_offsets":)", offsets, "}");
}

doctest::String refusal_of(const std::string& entries, size_t data_size) {
  return error_of([&] { read_parts("{" + entries + "}", std::string(data_size, '\0')); });
}

}  // namespace

TEST_CASE("a file from the safetensors library is read") {
  const kr::TensorFile file = kr::read_tensor_file(fixture("pt2/infinity.0.in.safetensors"));
  CHECK(file.format == kr::FileFormat::safetensors);
  REQUIRE(file.tensors.size() == 1);
  CHECK(sizes_of(file.tensors.at("0")) == Ints{2, 3});
  CHECK(file.tensors.at("0").to_vector<float>() == std::vector<float>{1, -2, 0.5, -0.25, 3, -1});
}

TEST_CASE("unaligned and empty tensors, bools and metadata are read") {
  const kr::TensorFile file = read_parts(
      kr::text("{", entry("flag", "BOOL", "[]", "[0,1]"), ",", entry("a", "I16", "[1]", "[1,3]"),
               ",", entry("none", "F32", "[0,2]", "[3,3]"), ",",
               entry("byte", "U8", "[1]", "[3,4]"), ",", entry("b", "BF16", "[1]", "[4,6]"),
               R"(,"__metadata__":{"format":"pt"}})"),
      "\5\2\1\7\xc0\x3f");
  CHECK(*file.tensors.at("flag").bytes() == std::byte{1});
  CHECK(file.tensors.at("a").to_vector<int64_t>() == Ints{258});
  CHECK(file.tensors.at("b").to_vector<float>() == std::vector<float>{1.5});
  CHECK(sizes_of(file.tensors.at("none")) == Ints{0, 2});
  CHECK(file.metadata == kr::FileMetadata{{"format", "pt"}});
  for (const char* name : {"a", "b"}) {
    CHECK(reinterpret_cast<uintptr_t>(file.tensors.at(name).bytes()) % 2 == 0);
  }
}

TEST_CASE("offsets must fit the shapes and fill the data exactly") {
  const std::string first = entry("a", "F32", "[1]", "[0,4]") + ",";
  CHECK(refusal_of(entry("a", "F32", "[2]", "[0,4]"), 4) ==
        Contains("tensor \"a\" is float32[2], but is given 4 bytes"));
  CHECK(refusal_of(entry("a", "F32", "[2]", "[0,8]"), 4) == Contains("cut short"));
  CHECK(refusal_of(entry("a", "F32", "[1]", "[0,4]"), 6) == Contains("the last 2 bytes"));
  CHECK(refusal_of(first + entry("b", "F32", "[1]", "[2,6]"), 6) == Contains("starts at byte 2"));
  CHECK(refusal_of(first + entry("a", "F32", "[1]", "[4,8]"), 8) == Contains("starts at byte 4"));
  CHECK(refusal_of(entry("a", "F32", "[1]", "[4,0]"), 4) == Contains("no valid data_offsets"));
  CHECK(refusal_of(entry("a", "F32", "[-1]", "[0,4]"), 4) == Contains("no valid shape"));
  CHECK(refusal_of(entry("a", "F32", "[4611686018427387905]", "[0,4]"), 4) == Contains("is given"));
}

TEST_CASE("a header of the wrong form is refused with the reason") {
  CHECK(refusal_of(entry("a", "F8_E4M3", "[1]", "[0,1]"), 1) == Contains("the dtype F8_E4M3"));
  CHECK(refusal_of(entry("a\\u0000b", "U8", "[1]", "[0,1]"), 1) == Contains("NUL"));
  CHECK(refusal_of(R"("a":3)", 0) == Contains("\"a\" has no dtype"));
  CHECK(refusal_of(R"("__metadata__":{"a":1})", 0) == Contains("\"a\" is not a string"));
  CHECK(refusal_of("oops", 0) == Contains("not a JSON object"));
  CHECK(refusal_of("\"a\":" + std::string(3'000'000, '['), 0) == Contains("over the limit"));
}

TEST_CASE("a safetensors file that is cut short is refused, and no damage is worse than an error") {
  const std::string file = content_of(fixture("pt2/nested.0.out.safetensors"));
  CHECK(read_damaged_copies(file, files::read_safetensors) == 0);
}

TEST_CASE("a written file has the widest tensors first, after a header padded to 64 bytes") {
  const ScratchFolder folder;
  kr::write_safetensors(
      folder / "out",
      {{"a\"", kr::Tensor::of<int8_t>({7})}, {"b", kr::Tensor::of<int16_t>({258}, {})}},
      {{"by", "test"}});

  std::string header =
      R"({"__metadata__":{"by":"test"},"a\"":{"data_offsets":[2,3],"dtype":"I8","shape":[1]},)"
      R"("b":{"data_offsets":[0,2],"dtype":"I16","shape":[]}})";
  header.resize(192 - 8, ' ');
  CHECK(content_of(folder / "out") == little_endian(header.size(), 8) + header + "\2\1\7");
}

TEST_CASE("names that the format cannot hold are refused, and nothing is written") {
  const ScratchFolder folder;
  const auto error_for = [&](const char* name) {
    return error_of([&] {
      kr::write_safetensors(folder / "out", {{name, kr::Tensor::of<float>({1})}});
    });
  };
  CHECK(error_for("__metadata__") == Contains("cannot be named"));
  CHECK(error_for("\xff") == Contains("must be UTF-8"));
  CHECK(folder.names().empty());
}

TEST_CASE("a header that could not be read again is not written") {
  const ScratchFolder folder;
  const kr::Tensor deep = kr::Tensor::empty(Ints(KR_MAX_DIMS, 1), kr::DType::uint8);
  kr::FileTensors tensors;
  for (size_t i = 0; i <= files::max_safetensors_header_values / KR_MAX_DIMS; ++i) {
    tensors.emplace(kr::text(i), deep);
  }
  CHECK(error_of([&] { kr::write_safetensors(folder / "out", tensors); }) ==
        Contains("over the limit"));
  CHECK(folder.names().empty());
}

TEST_CASE("a model given as tensors is named as one") {
  CHECK(error_of([] { kr::read_tensor(fixture("pt2/mlp.pt2")); }) ==
        Contains("mlp.pt2: this is a model from torch.export, not a .npy or .safetensors file"));
}
