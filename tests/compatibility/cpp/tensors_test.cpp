// Errors, numbers, tensors, values and operators.
#include "support/checks.hpp"

#include <keyrail/api.hpp>
#include <keyrail/arithmetic.hpp>
#include <keyrail/aten.hpp>
#include <keyrail/device.hpp>
#include <keyrail/dims.hpp>
#include <keyrail/dtype.hpp>
#include <keyrail/each_tensor.hpp>
#include <keyrail/elements.hpp>
#include <keyrail/error.hpp>
#include <keyrail/half.hpp>
#include <keyrail/int_or_list.hpp>
#include <keyrail/names.hpp>
#include <keyrail/operator.hpp>
#include <keyrail/print.hpp>
#include <keyrail/scalar.hpp>
#include <keyrail/storage.hpp>
#include <keyrail/tensor.hpp>
#include <keyrail/text.hpp>
#include <keyrail/value.hpp>

namespace {

using kr::DType;
using kr::Tensor;
using Floats = std::vector<float>;
using Names = std::vector<std::string>;

Floats floats(const Tensor& tensor) { return tensor.to_vector<float>(); }

Tensor matrix() { return Tensor::of<float>({1, 2, 3, 4, 5, 6}, {2, 3}); }

}  // namespace

TEST_CASE("errors cross to C and back") {
  using enum kr::ErrorKind;
  kr_error_kind number = 0;
  for (const kr::ErrorKind kind : {runtime, value, type, index, not_found, unavailable, unsupported,
                                   memory, io, format, device}) {
    CHECK(kr::guarded([&] { kr::fail(kind, "size ", 3); }) == KR_FAILED);
    CHECK(kr::api().last_error()->kind == number++);
  }
  CHECK(error_of([] { kr::check(KR_FAILED); }) == "size 3");

  const kr::Error error(io, "lost", "acme", "acme::read");
  CHECK(error.kind() == io);
  CHECK(kr::text(error.message(), error.plugin(), error.op()) == "lostacmeacme::read");
  CHECK(std::string(error.what()) == "acme::read: lost");
}

TEST_CASE("warnings reach the host") {
  std::string heard;
  const auto hear = [](void* user, const char* text) { *static_cast<std::string*>(user) += text; };
  kr::api().set_warning_handler(hear, &heard);
  kr::warn(1, " ");
  kr::warn_on_failure([] { kr::fail(kr::ErrorKind::io, 2); });
  kr::api().set_warning_handler(nullptr, nullptr);
  CHECK(heard == "1 2");
}

TEST_CASE("text and sized structs") {
  std::string out;
  kr::append(out, kr::text(true, ' ', 0.5, " ", Ints{2, 3}, Names{"a", "b"}, kr::Scalar(1)));
  CHECK(out == "True 0.5 [2, 3]a, b1");
  CHECK(kr::printable("a\n") == "a\\x0a");

  auto site = kr::sized<kr_site>();
  kr::write_sized(site, {0, 7, "", ""});
  CHECK(Ints{site.struct_size, site.line} == Ints{sizeof(kr_site), 7});
}

TEST_CASE("dtypes and scalars") {
  using enum DType;
  std::string names;
  for (const DType dtype : {boolean, uint8, int8, int16, int32, int64, float16, bfloat16, float32,
                            float64, complex64, complex128}) {
    names += kr::text(kr::name_of(dtype), ":", kr::size_of(dtype), " ");
  }
  CHECK(names ==
        "bool:1 uint8:1 int8:1 int16:2 int32:4 int64:8 float16:2 bfloat16:2 float32:4 float64:8 "
        "complex64:8 complex128:16 ");
  static_assert(kr::is_half(bfloat16) && kr::is_floating(float64) && kr::is_complex(complex64));
  static_assert(kr::is_integer(uint8) && kr::real_dtype(complex128) == kr::dtype_of<double>);
  static_assert((kr::dtype_set({int8, float32}) & kr::integer_dtypes & ~kr::floating_dtypes) == 2);
  static_assert(kr::each_real_dtype.front() == boolean);
  CHECK(kr::visit_dtype(int16, []<class T>(std::type_identity<T>) { return sizeof(T); }) == 2);
  CHECK(kr::Float16(0.5F) + kr::BFloat16(2.0F) == 2.5F);

  const kr::Scalar number(kr::Scalar(2.5).raw());
  CHECK((number.is_floating() && kr::Scalar().is_int() && kr::Scalar(true).is_bool()));
  CHECK(number.dtype() == float64);
  CHECK(number.to<int>() == 2);
}

TEST_CASE("lists of sizes") {
  kr::Dims dims = kr::Dims::filled(2, 3);
  dims.push_back(4);
  dims.insert(0, 2);
  dims.erase(1);
  CHECK((kr::IntList(dims) == kr::Dims{2, 3, 4}));
  dims.pop_back();
  CHECK(Ints{dims[0], dims.back(), *dims.data(), dims.length()} == Ints{2, 3, 2, 2});
  CHECK((!dims.empty() && dims.begin() + dims.size() == dims.end()));
  CHECK(kr::product(dims) == 6);
  CHECK(kr::wrap_dim(-1, 3) == 2);
  CHECK(kr::FloatList{0.5}.length() + kr::List<char>{'a', 'b'}.length() == 3);
}

TEST_CASE("devices and storages") {
  const kr::Device host;
  CHECK((host.is_host() && host.has_data() && host.index() == 0));
  CHECK((host == kr::Device("cpu") && host == kr::Device(host.name()) && host == host.raw()));
  CHECK(host.backend().device_count == 1);

  const auto memory = std::make_shared<Floats>(Floats{1, 2});
  const auto lent = kr::Storage::wrap(host, memory->data(), 8, 0, memory);
  const auto own = kr::Storage::allocate(host, 8, KR_STORAGE_CONSTANT);
  own.copy_from(lent, 4, 4, 0);
  own.device().synchronize();
  CHECK(*static_cast<float*>(own.handle()) == 2);
  const uint64_t before = own.version();
  own.note_write();
  CHECK(own.version() > before);
  own.attachment<int>() = 5;
  CHECK(kr::Storage::share(own.raw()).attachment<int>() == 5);
  CHECK((own && !kr::Storage() && own.nbytes() == 8));
  CHECK(Tensor::over(own, DType::float32, {2}).is_constant());
  CHECK(floats(Tensor::over(lent, DType::float32, {1}, {1}, 1)) == Floats{2});
}

TEST_CASE("a tensor's fields") {
  const Tensor x = matrix().restrided({2, 2}, {3, 1}, 1);
  CHECK(kr::text(x, x.dtype(), x.device(), x.sizes(), x.strides()) ==
        "float32[2, 2]float32cpu[2, 2][3, 1]");
  CHECK(Ints{x.dim(), x.numel(), x.size(0), x.stride(-2), x.storage_offset()} ==
        Ints{2, 4, 2, 3, 1});
  CHECK(kr::text(x.element_size(), " ", x.nbytes(), " ", x.byte_offset()) == "4 16 4");
  CHECK((!x.is_contiguous() && x.contiguous().is_contiguous() && x.layout() == KR_LAYOUT_STRIDED));
  CHECK(static_cast<void*>(x.bytes()) == x.data<float>());
  *x.data<float>() = 9;
  x.note_write();
  CHECK(x.storage().version() > 0);
  CHECK(floats(x.to(DType::int32).to(kr::Device())) == Floats{9, 3, 5, 6});

  kr_tensor* const raw = Tensor(x).release();
  CHECK(Tensor::borrow(raw).is(Tensor::adopt(raw)));
  CHECK(raw == x.raw());
  x.assign(Tensor::of<int64_t>({7}));
  CHECK(x.item().to<int>() == 7);
  CHECK(Tensor::empty({2}, DType::int8).stride(0) == 1);
  CHECK(Tensor::empty({2}, {3}, DType::int8, "cpu").stride(0) == 3);
}

TEST_CASE("elements, with no operator") {
  const Tensor x = matrix().restrided({2}, {3}, 0);
  CHECK(kr::has_elements(x));
  CHECK(kr::copy_with_strides(x, {}).stride(0) == 3);
  kr::assign_flat_elements(x, Tensor::of<float>({7, 8}));
  CHECK(floats(kr::flat_elements(x)) == Floats{7, 8});
  CHECK(kr::text(kr::IntList(kr::index_at(matrix(), 5))) == "[1, 2]");

  const kr::PrintOptions options = {
      .precision = 1, .threshold = 9, .edge_items = 1, .line_width = 80, .scientific = false};
  CHECK(kr::to_string(Tensor::of<float>({0.5}), options) == "tensor([0.5])");
}

TEST_CASE("C++ operators on tensors") {
  const Tensor x = Tensor::of<int64_t>({6});
  Floats results;
  for (const Tensor& result : {x + 4, x - 4, 4 * x, x / 4, x % 4, x & 4, x | 1, x ^ 4, x == 6,
                               x != 6, (x < 6), x <= 6, (x > 6), x >= 6, -x, ~x}) {
    results.push_back(result.item().to<float>());
  }
  CHECK(results == Floats{10, 2, 24, 1.5, 2, 4, 7, 2, 1, 0, 0, 1, 0, 1, -6, -7});

  const Tensor y = Tensor::of<float>({1});
  y += 5;
  y -= 2;
  y *= y;
  y /= 8;
  CHECK(floats(y) == Floats{2});
}

TEST_CASE("the types that aten's functions take") {
  const Tensor x = matrix();
  CHECK(floats(kr::sum(x, kr::IntOrList(1))) == Floats{6, 15});
  CHECK(floats(kr::sum(x, {0})) == Floats{5, 7, 9});
  CHECK(kr::IntOrList(std::nullopt).raw().kind == KR_KIND_NONE);
  CHECK(floats(kr::cat(kr::TensorList{x, x})).size() == 12);

  using enum kr::MemoryFormat;
  int64_t number = 0;
  for (const kr::MemoryFormat format : {contiguous, preserve, channels_last, channels_last_3d}) {
    CHECK(kr::box(format).as.integer == number++);
  }
  const kr::Operand operand(kr::Operand(x).raw());
  CHECK((operand.is_tensor() && operand.tensor().is(x) && kr::Operand().is_none()));
  CHECK(kr::Operand(3).number().to<int>() == 3);
}

TEST_CASE("values") {
  const Tensor x = matrix();
  const Ints sizes = {2, 3};
  const std::array boxed = {kr::box(std::nullopt),      kr::box(x),      kr::box(DType::int8),
                            kr::box(kr::Device()),      kr::box("text"), kr::box(sizes),
                            kr::box(std::optional(1.5))};
  const kr::Value list = kr::List<kr_value>(boxed);
  CHECK(kr::describe(list.raw()) == "[None, float32[2, 3], int8, cpu, 'text', [2, 3], 1.5]");
  CHECK(kr::kind_name(list.kind()) == "list");
  CHECK(kr::unbox<Ints>(boxed[5]) == sizes);
  CHECK(!kr::unbox<std::optional<bool>>(boxed[0]));

  kr_value slot = kr::Value(1).release();
  kr::store(slot, x);
  const kr::Value taken = kr::Value::take(slot);
  CHECK((taken.is_tensor() && taken.tensor().is(x) && kr::Value().is_none()));

  int count = 0;
  kr::for_each_tensor(boxed, [&](const Tensor& /*tensor*/) { ++count; });
  kr::for_each_tensor(list.raw(), [&](const Tensor& /*tensor*/) { ++count; });
  CHECK(count == 2);
  CHECK(kr::shares_storage(x, boxed));
  CHECK(kr::map_tensors(boxed[1], [](const Tensor& t) { return kr::sum(t); }).as<Tensor>().dim() ==
        0);
}

TEST_CASE("operators by name") {
  const kr::Operator neg("aten::neg");
  CHECK((neg == kr::Operator(neg.raw()) && neg.is(KR_OP_POINTWISE)));
  CHECK(kr::text(neg.name(), " ", neg.schema()) == "aten::neg aten::neg(Tensor self) -> Tensor");
  CHECK(neg.arguments().size() + neg.results().size() == 2);
  const Tensor x = Tensor::of<float>({1});
  CHECK(floats(neg.call(x)) == Floats{-1});

  const Tensor destination = Tensor::empty({1}, DType::float32);
  kr::Results results = neg.call_boxed(std::array{kr::box(x)}, destination);
  CHECK(results.tensor().is(destination));
  CHECK((results.begin() == results.data() && results.end() == &results[0] + results.size()));
  CHECK(results.take(0).is_tensor());
}

TEST_CASE("named dimensions") {
  const Tensor x = kr::rename_(matrix(), {"N", "C"});
  CHECK((x.has_names() && kr::dim_of(x, "C") == 1));
  CHECK(kr::rename(x, kr::NameList{"A", "B"}).names() == Names{"A", "B"});
  CHECK(kr::rename(x, {"N"}, {"B"}).names() == Names{"B", "C"});
  CHECK(kr::refine_names(matrix(), {"...", "C"}).names() == Names{"", "C"});
  CHECK(sizes_of(kr::align_as(x, kr::align_to(x, {"C", "N"}))) == Ints{3, 2});
  CHECK(sizes_of(kr::unflatten(kr::flatten(x, {"N", "C"}, "F"), "F", {3, 2}, {"A", "B"})) ==
        Ints{3, 2});
  x.set_names({"H", "W"});
  CHECK(kr::rename_(x, {"H"}, {"T"}).names() == Names{"T", "W"});
}
