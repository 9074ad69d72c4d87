#include "files/npy.hpp"

#include "file_bytes.hpp"

#include <keyrail/tensor_files.hpp>

#include <numeric>

using namespace std::string_literals;
using Reals = std::vector<double>;

namespace {

kr::Tensor read_fixture(const std::string& name) {
  return kr::read_tensor(fixture("npy/" + name + ".npy"));
}

kr::Tensor read_with_header(const std::string& header, const std::string& data = {}) {
  return files::read_npy(
      bytes_of("\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data));
}

Reals counting(size_t count) {
  Reals numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

TEST_CASE("every dtype that NumPy shares is read, in either byte order") {
  for (const kr::DType dtype : kr::each_real_dtype) {
    if (dtype == kr::DType::bfloat16) {
      continue;
    }
    for (const char* order : {"", kr::size_of(dtype) > 1 ? "_big_endian" : ""}) {
      const std::string name = kr::text(dtype, order);
      CAPTURE(name);
      const kr::Tensor tensor = read_fixture(name);
      CHECK(tensor.dtype() == dtype);
      CHECK(sizes_of(tensor) == Ints{2, 3});
      CHECK(tensor.to_vector<double>() ==
            (dtype == kr::DType::boolean ? Reals{0, 1, 1, 1, 1, 1} : counting(6)));
    }
  }
}

TEST_CASE("an array in Fortran order has the values that NumPy shows") {
  for (const char* name : {"fortran", "fortran_big_endian"}) {
    CHECK(sizes_of(read_fixture(name)) == Ints{2, 3, 4});
    CHECK(read_fixture(name).to_vector<double>() == counting(24));
  }
}

TEST_CASE("0-d and empty arrays and the later header formats are read") {
  CHECK(read_fixture("scalar").dim() == 0);
  CHECK(read_fixture("scalar").to_vector<double>() == Reals{2.5});
  CHECK(sizes_of(read_fixture("empty")) == Ints{0, 3});
  CHECK(read_fixture("version2").to_vector<double>() == counting(6));
  CHECK(read_fixture("version3").to_vector<double>() == counting(6));
}

TEST_CASE("a header is read as other writers spell it, with unaligned data after it") {
  const kr::Tensor tensor =
      read_with_header(R"({"shape":(2L,),"fortran_order":False,"descr":"=i2"})", "\1\0\2\1"s);
  CHECK(tensor.to_vector<int64_t>() == Ints{1, 258});
}

TEST_CASE("any byte but zero in a bool array is read as 1") {
  const kr::Tensor tensor =
      read_with_header("{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}", "\0\2\xff"s);
  CHECK(std::string(reinterpret_cast<const char*>(tensor.bytes()), 3) == "\0\1\1"s);
}

TEST_CASE("arrays of other types are refused by name") {
  CHECK(error_of([] { read_fixture("refused_object"); }) == Contains("Python objects"));
  CHECK(error_of([] { read_fixture("refused_text"); }) == Contains("holds text"));
  CHECK(error_of([] { read_fixture("refused_record"); }) == Contains("holds records"));
}

TEST_CASE("a shape that the file cannot fill is refused") {
  const auto error_for = [](const std::string& shape) {
    return error_of([&] {
      read_with_header("{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + "}", "1234");
    });
  };
  CHECK(error_for("(2,)") == Contains("cut short: it has 4 bytes for an array of float32[2]"));
  CHECK(error_for("(4611686018427387905,)") == Contains("cut short"));
  CHECK(error_for("(4294967296, 4294967296)") == Contains("overflow"));
  CHECK(error_for("(-1,)") == Contains("expected a size"));
}

TEST_CASE("an array that is cut short is refused, and no damage is worse than an error") {
  const std::string file = content_of(fixture("npy/fortran_big_endian.npy"));
  CHECK(read_damaged_copies(file, files::read_npy) == 0);
}

TEST_CASE("a written array is, byte for byte, what NumPy writes") {
  const ScratchFolder folder;
  for (const std::string name : {"bool", "uint8", "int8", "int16", "int32", "int64", "float16",
                                 "float32", "float64", "scalar", "vector", "empty"}) {
    CAPTURE(name);
    kr::write_npy(folder / "out.npy", read_fixture(name));
    CHECK(content_of(folder / "out.npy") == content_of(fixture("npy/" + name + ".npy")));
  }
}

TEST_CASE("a strided tensor is written in row-major order, and a bool as 0 or 1") {
  const ScratchFolder folder;
  kr::write_npy(folder / "a.npy",
                kr::Tensor::of<uint8_t>({1, 2, 3, 4}).restrided({2, 2}, {1, 2}, 0));
  CHECK(content_of(folder / "a.npy").ends_with("\n\1\3\2\4"));

  const kr::Storage bytes = kr::Tensor::of<uint8_t>({0, 7}).storage();
  kr::write_npy(folder / "b.npy", kr::Tensor::over(bytes, kr::DType::boolean, {2}));
  CHECK(content_of(folder / "b.npy").ends_with("\n\0\1"s));
}

TEST_CASE("bfloat16 is refused as .npy, and nothing is written") {
  const ScratchFolder folder;
  const kr::Tensor tensor = kr::Tensor::empty({1}, kr::DType::bfloat16);
  CHECK(error_of([&] { kr::write_npy(folder / "a.npy", tensor); }) ==
        Contains("a.npy: a .npy file cannot hold bfloat16"));
  CHECK(folder.names().empty());
}

TEST_CASE("complex numbers are read as NumPy wrote them, and written so") {
  const kr::Tensor numbers = read_fixture("complex64");
  CHECK(kr::text(numbers) == "complex64[2, 3]");
  CHECK(kr::Tensor::over(numbers.storage(), kr::DType::float32, {4}, {1},
                         2 * numbers.storage_offset() + 2)
            .to_vector<float>() == std::vector<float>{1, 0, 2, 0});
  const ScratchFolder folder;
  kr::write_npy(folder / "z.npy", numbers);
  CHECK(kr::text(kr::read_tensor(folder / "z.npy")) == "complex64[2, 3]");
}
