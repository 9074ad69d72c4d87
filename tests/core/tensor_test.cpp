#include <thread>

#include "test_plugins.hpp"

using kr::DType;
using kr::Tensor;

namespace {

Ints strides_of(const Tensor& tensor) { return {tensor.strides().begin(), tensor.strides().end()}; }

struct Packed {
  std::shared_ptr<int> data = std::make_shared<int>();
};

// Storage that says when it is freed.
kr::Storage watched(std::weak_ptr<const void>& watch, uint32_t flags = 0) {
  auto memory = std::make_shared<std::array<float, 8>>();
  watch = memory;
  return kr::Storage::wrap(kr::Device(), memory->data(), sizeof(*memory), flags, memory);
}

}  // namespace

TEST_CASE("a new tensor is row-major") {
  const Tensor tensor = Tensor::empty({2, 3, 4}, DType::int16);
  CHECK(strides_of(tensor) == Ints{12, 4, 1});
  CHECK(tensor.numel() == 24);
  CHECK(tensor.storage().nbytes() == 48);
  CHECK(tensor.is_contiguous());
  CHECK(tensor.device().name() == "cpu");
}

TEST_CASE("0-d and empty tensors have PyTorch's counts and strides") {
  CHECK(Tensor::empty({}, DType::float32).numel() == 1);
  const Tensor empty = Tensor::empty({2, 0, 3}, DType::float32);
  CHECK(empty.numel() == 0);
  CHECK(strides_of(empty) == Ints{3, 3, 1});
}

TEST_CASE("host memory is aligned to 64 bytes at every size") {
  for (const int64_t size : {1, 16, 17, 1000}) {
    CHECK(reinterpret_cast<uintptr_t>(Tensor::empty({size}, DType::float32).bytes()) % 64 == 0);
  }
}

TEST_CASE("a tensor has up to 64 dimensions") {
  CHECK(Tensor::empty(Ints(64, 1), DType::float32).dim() == 64);
  CHECK(error_of([] { Tensor::empty(Ints(65, 1), DType::float32); }) == Contains("at most 64"));
}

TEST_CASE("impossible tensors are refused with their cause") {
  CHECK(error_of([] {
          Tensor::empty({2, -3}, DType::float32);
        }) == Contains("negative in [2, -3]"));
  CHECK(error_of([] { Tensor::empty({2}, {-1}, DType::float32); }) ==
        Contains("stride is negative"));
  CHECK(error_of([] {
          Tensor::empty({1L << 32, 1L << 32}, DType::uint8);
        }) == Contains("overflow"));
  CHECK(error_of([] { Tensor::empty({1L << 62}, DType::float32); }) == Contains("overflow"));
  CHECK(error_of([] { Tensor::empty({3}, {1L << 62}, DType::uint8); }) == Contains("overflow"));
  CHECK(error_of([] { Tensor::empty({1}, static_cast<DType>(40)); }) == Contains("no dtype"));
  CHECK(error_of([] {
          Tensor::empty({1}, DType::int8, kr_device{999, 0});
        }) == Contains("no device numbered 999"));
}

TEST_CASE("the sizes, strides and offset of even an empty tensor are far from overflowing") {
  constexpr int64_t most = int64_t{1} << 48;
  const Tensor base = Tensor::of<uint8_t>({1});
  CHECK(base.restrided({most}, {0}, 0).numel() == most);
  CHECK(base.restrided({0}, {most}, most).numel() == 0);
  CHECK(error_of([&] { base.restrided({0, most + 1}, {0, 0}, 0); }) == Contains("the limit"));
  CHECK(error_of([&] { base.restrided({0, 2}, {0, most}, 0); }) == Contains("the limit"));
  CHECK(error_of([&] { base.restrided({1}, {most + 1}, 0); }) == Contains("the limit"));
  CHECK(error_of([&] { base.restrided({0}, {1}, most + 1); }) == Contains("outside its storage"));
}

TEST_CASE("a view must lie within its storage") {
  const Tensor base = Tensor::of<float>({0, 1, 2, 3, 4, 5});
  const Tensor column = base.restrided({2}, {3}, 2);
  CHECK(column.data<float>()[column.stride(0)] == 5);
  CHECK_FALSE(column.is_contiguous());
  CHECK(error_of([&] { base.restrided({2}, {3}, 3); }) == Contains("outside its storage of 24"));
  CHECK(error_of([&] { base.restrided({1}, {1}, -1); }) == Contains("out of range"));
  CHECK(base.restrided({0}, {1}, 100).numel() == 0);
}

TEST_CASE("a view keeps a small tensor's elements alive") {
  const Tensor view = Tensor::of<float>({7, 8}).restrided({1}, {1}, 1);
  const Tensor other = Tensor::of<float>({1, 2});
  CHECK(number_in(view) == 8);
}

TEST_CASE("wrapped memory is released with its last view, on any thread") {
  std::weak_ptr<const void> watch;
  Tensor tensor = Tensor::over(watched(watch), DType::float32, {8});
  Tensor view = tensor.restrided({2}, {1}, 0);
  tensor = {};
  CHECK_FALSE(watch.expired());
  std::thread([moved = std::move(view)] {}).join();
  CHECK(watch.expired());
}

TEST_CASE("assigning a tensor changes it for every holder, and frees what it had") {
  std::weak_ptr<const void> watch;
  const Tensor tensor = number(1);
  const Tensor own_storage = tensor.restrided({1, 1}, {1, 1}, 0);
  const Ints many = {1, 1, 1, 1, 1, 1, 2, 4};
  kr::check(kr::api().tensor_assign(tensor.raw(),
                                    Tensor::over(watched(watch), DType::float32, many).raw()));
  CHECK(sizes_of(tensor) == many);
  CHECK_FALSE(watch.expired());
  kr::check(kr::api().tensor_assign(tensor.raw(), own_storage.raw()));
  CHECK(watch.expired());
  CHECK(number_in(tensor) == 1);
}

TEST_CASE("assigning a tensor frees the buffer that it was made with") {
  const Tensor tensor = Tensor::empty({1000}, DType::float32);
  const std::weak_ptr<int> watch = tensor.storage().attachment<Packed>().data;
  kr::check(kr::api().tensor_assign(tensor.raw(), number(1).raw()));
  CHECK(watch.expired());
}

TEST_CASE("an attachment is made once and dies with its storage") {
  std::weak_ptr<int> watch;
  {
    const Tensor tensor = number(1);
    watch = tensor.storage().attachment<Packed>().data;
    CHECK(tensor.restrided({}, {}, 0).storage().attachment<Packed>().data == watch.lock());
  }
  CHECK(watch.expired());
}

TEST_CASE("a copy raises the version, and checks its range and its target") {
  const kr::Storage source = Tensor::of<float>({1, 2}).storage();
  const Tensor target = Tensor::of<float>({0, 0});
  const uint64_t before = target.storage().version();
  target.storage().copy_from(source, 4, 4);
  CHECK(number_in(target) == 2);
  CHECK(target.storage().version() > before);

  std::weak_ptr<const void> watch;
  CHECK(error_of([&] { target.storage().copy_from(source, 8, 4); }) ==
        Contains("8 bytes at offset 4"));
  CHECK(error_of([&] { source.copy_from(source, 6, 2); }) == Contains("overlapping"));
  CHECK(error_of([&] { watched(watch, KR_STORAGE_READ_ONLY).copy_from(source, 4); }) ==
        Contains("read-only"));
}

TEST_CASE("a backend in plain C, with the shortest table, moves bytes between its devices") {
  kr::add_search_folder(PLAIN_FOLDER);
  const kr::Storage first = kr::Storage::allocate("plain", 4);
  const kr::Storage second = kr::Storage::allocate("plain:1", 4);
  const Tensor back = number(0);
  first.copy_from(number(5).storage(), 4);
  second.copy_from(first, 4);
  back.storage().copy_from(second, 4);
  CHECK(number_in(back) == 5);
  CHECK(second.device().name() == "plain:1");
  CHECK((second.device().backend().stream_wait == nullptr));
  CHECK(error_of([] { kr::Device("plain:2"); }) == Contains("last index of \"plain\" is 1"));
  CHECK(error_of([] { kr::Device("plain:x"); }) == Contains("NAME:INDEX"));
}
