// The rules of named dimensions. Names are written "N * H", with * for the wildcard.
#include "support/checks.hpp"
#include "support/scratch_folder.hpp"

#include <keyrail/keyrail.hpp>
#include <keyrail/names.hpp>
#include <keyrail/overrides.hpp>
#include <keyrail/print.hpp>
#include <keyrail/tensor_files.hpp>

#include <sstream>

using kr::IntList;
using kr::Tensor;

namespace {

Tensor named(const std::string& words, IntList sizes) {
  std::istringstream in(words);
  const Tensor x = kr::reshape(kr::arange(static_cast<double>(kr::product(sizes))), sizes);
  x.set_names({std::istream_iterator<std::string>(in), {}});
  return x;
}

Tensor nch() { return named("N C H", {2, 3, 4}); }

std::string names_of(const Tensor& x) {
  std::string words;
  for (const std::string& name : x.names()) {
    words += kr::text(words.empty() ? "" : " ", name.empty() ? "*" : name);
  }
  return words;
}

template <class... Args>
Tensor call(const std::string& name, const Args&... args) {
  return kr::Operator("aten::" + name).call(args...);
}

kr::Value list(const char* first, const char* second) {
  return kr::List<kr_value>{kr::box(first), kr::box(second)};
}

std::string fixture(const std::string& name) { return KEYRAIL_FIXTURES "/pt2/" + name; }

}  // namespace

#define CHECK_FAILS(expression, part) CHECK(error_of([&] { expression; }) == Contains(part))

TEST_CASE("rename, rename_ and refine_names check the count, and expand an ellipsis") {
  const Tensor x = nch();
  CHECK(names_of(kr::rename(x, {"A", "", "D"})) == "A * D");
  CHECK(names_of(kr::rename(x, {"A", "..."})) == "A C H");
  CHECK(names_of(kr::rename(x, {"N", "C"}, {"C", "N"})) == "C N H");
  CHECK(kr::rename(x, {}).raw()->keys == 0);
  CHECK(kr::rename(x, {}).bytes() == x.bytes());
  CHECK(names_of(kr::refine_names(named("N * *", {2, 3, 4}), {"...", "H"})) == "N * H");
  CHECK(names_of(kr::rename_(kr::zeros({2, 3}), {"N", "C"})) == "N C");

  CHECK_FAILS(kr::rename_(x, {"A", "B"}), "expected 3 names");
  CHECK_FAILS(kr::rename_(x, {"N"}, {"C"}), "duplicate name \"C\"");
  CHECK_FAILS(kr::rename_(x, {"Z"}, {"K"}), "\"Z\" is not found in [N, C, H]");
  CHECK_FAILS(kr::rename_(x, {"a.b", "..."}), "invalid name");
  CHECK_FAILS(kr::refine_names(x, {"A", "..."}), "do not match");
  CHECK_FAILS(kr::refine_names(x, {"...", "C", "..."}), "at most one ellipsis");
  CHECK(names_of(x) == "N C H");
}

TEST_CASE("align_to and align_as move dimensions, and add those that are missing") {
  const Tensor aligned = kr::align_to(nch(), {"W", "...", "N"});
  CHECK(names_of(aligned) == "W C H N");
  CHECK(sizes_of(aligned) == Ints{1, 3, 4, 2});
  CHECK(aligned.to_vector<float>()[1] == 12);
  CHECK(sizes_of(kr::align_as(named("H N", {4, 2}), nch())) == Ints{2, 1, 4});
  CHECK_FAILS(kr::align_to(nch(), {"N", "C"}), "\"H\" of [N, C, H] is not found");
  CHECK_FAILS(kr::align_to(named("N *", {2, 3}), {"N", "C"}), "unnamed dimension");
}

TEST_CASE("flatten and unflatten go by name") {
  const Tensor flat = kr::flatten(nch(), {"C", "H"}, "F");
  CHECK(names_of(flat) == "N F");
  const Tensor split = kr::unflatten(flat, "F", {-1, 2}, {"A", "B"});
  CHECK(names_of(split) == "N A B");
  CHECK(sizes_of(split) == Ints{2, 6, 2});
  CHECK_FAILS(kr::flatten(nch(), {"N", "H"}, "F"), "must be consecutive");
  CHECK_FAILS(kr::flatten(nch(), {"C", "H"}, "N"), "duplicate name");
}

TEST_CASE("while the names mode is off there are no names, and afterwards they are back") {
  const Tensor x = named("N C", {2, 2});
  const Tensor y = named("C N", {2, 2});
  Tensor sum;
  {
    const kr::ModeGuard off("no_names");
    CHECK(names_of(x) == "* *");
    sum = x + y;
  }
  CHECK(names_of(x) == "N C");
  CHECK(names_of(sum) == "* *");
}

TEST_CASE("broadcasting is by position, and name errors come before size errors") {
  CHECK(names_of(named("N *", {2, 3}) + named("C", {3})) == "N C");
  CHECK(names_of(named("*", {3}) * named("N *", {2, 3})) == "N *");
  CHECK(names_of(named("H", {4}) - named("* *", {2, 4})) == "* H");
  CHECK(names_of(2 * nch()) == "N C H");
  CHECK_FAILS(named("N C", {2, 3}) + named("N D", {2, 4}), "\"C\" and \"D\" do not match");
  CHECK_FAILS(named("N *", {3, 3}) + named("N", {3}), "misaligned");
}

TEST_CASE("a tensor that is written takes the names, and a refused call changes nothing") {
  const Tensor target = kr::zeros({2, 3, 4});
  kr::add_(target, nch());
  CHECK(names_of(target) == "N C H");
  CHECK(names_of(kr::transpose_(target, 0, 2)) == "H C N");
  CHECK(names_of(kr::unsqueeze_(target, 1)) == "H * C N");
  CHECK(names_of(kr::exp_out(kr::zeros({0}), nch())) == "N C H");
  CHECK(names_of(kr::copy_(kr::zeros({2, 3, 4}), nch())) == "N C H");

  const Tensor out = named("A B", {1, 2});
  CHECK_FAILS(kr::neg_out(out, named("N C", {1, 2})), "do not match");
  CHECK(out.to_vector<float>() == std::vector<float>{0, 1});
}

TEST_CASE("a name stands wherever an operator takes a dimension") {
  const Tensor x = nch();
  CHECK(names_of(call("sum.dim_IntList", x, list("H", "N"))) == "C");
  CHECK(call("sum.dim_IntList", x, list("H", "N")).to_vector<float>()[0] == 60);
  CHECK(names_of(call("mean.dim", x, "C", true)) == "N C H");
  CHECK(names_of(call("transpose.int", x, "N", "H")) == "H C N");
  CHECK(names_of(call("movedim.int", x, "N", "H")) == "C H N");
  CHECK(names_of(call("select.int", x, "C", 1)) == "N H");
  CHECK(names_of(call("flip", x, "C")) == "N C H");
  CHECK(sizes_of(call("cat", kr::TensorList{kr::zeros({2, 1, 4}), x}, "C")) == Ints{2, 4, 4});
  CHECK(kr::Operator("aten::sym_size.int").call<int64_t>(x, "H") == 4);
  CHECK(kr::dim_of(x, "H") == 2);
  CHECK_FAILS(call("softmax.int", x, "Z"), "\"Z\" is not found in [N, C, H]");
  CHECK_FAILS(call("softmax.int", kr::zeros({2}), "N"), "\"N\" is not found");
}

TEST_CASE("a name finds its dimension when its tensor is broadcast to a higher rank") {
  const Tensor sums = call("linalg_vecdot", named("C", {2}), named("N C", {2, 2}), "C");
  CHECK(names_of(sums) == "N");
  CHECK(sums.to_vector<float>() == std::vector<float>{1, 3});
}

TEST_CASE("operators that pair elements check names, though they are made of other operators") {
  const Tensor x = named("R C", {3, 3});
  for (const char* name : {"complex", "polar", "ldexp.Tensor", "float_power.Tensor_Tensor",
                           "nextafter", "normal.Tensor_Tensor", "linalg_cross"}) {
    CAPTURE(name);
    CHECK(names_of(call(name, x, x)) == "R C");
    CHECK_FAILS(call(name, x, kr::t(x)), "do not match");
  }
  CHECK(names_of(kr::masked_fill(x, x > 0, 1)) == "R C");
  CHECK_FAILS(kr::masked_fill(x, kr::t(x) > 0, 1), "do not match");
  CHECK_FAILS(call("soft_margin_loss", x, kr::t(x)), "do not match");
}

TEST_CASE("what is scattered must agree with its target, but for the scattered dimension") {
  const Tensor x = named("R C", {3, 3});
  const Tensor rows = Tensor::of<int64_t>({2, 0, 1});
  const Tensor places = kr::expand(rows, {3, 3});
  CHECK(names_of(call("scatter.src", x, "C", places, named("R K", {3, 3}))) == "R C");
  CHECK_FAILS(call("scatter.src", x, "C", places, kr::t(x)), "do not match");
  CHECK_FAILS(call("scatter_add", x, 1, kr::rename(places, {"Q", "K"}), x), "do not match");
  CHECK(names_of(call("index_add", x, "R", rows, named("K C", {3, 3}))) == "R C");
  CHECK_FAILS(call("index_add", x, "R", rows, kr::t(x)), "do not match");
  CHECK(names_of(call("select_scatter", x, named("C", {3}), "R", 0)) == "R C");
  CHECK_FAILS(call("select_scatter", x, named("R", {3}), "R", 0), "do not match");
  CHECK(names_of(call("masked_scatter", x, x > 0, kr::t(x))) == "R C");
  CHECK_FAILS(call("masked_scatter", x, kr::t(x) > 0, x), "do not match");
  CHECK_FAILS(call("masked_select", x, kr::t(x) > 0), "do not match");
  const std::vector<Tensor> indices = {rows};
  CHECK(names_of(call("index_put", x, kr::TensorList(indices), named("K C", {3, 3}))) == "R C");
  CHECK_FAILS(call("index_put", x, kr::TensorList(indices), kr::t(x)), "do not match");
}

TEST_CASE("the weights of a norm and the target of a loss must agree with the input") {
  const Tensor x = named("N C H", {3, 3, 3});
  const Tensor by_c = named("C", {3});
  const Tensor by_h = named("H", {3});
  CHECK(names_of(call("layer_norm", x, IntList{3}, by_h)) == "N C H");
  CHECK_FAILS(call("layer_norm", x, IntList{3}, by_c), "do not match");
  CHECK_FAILS(call("rms_norm", x, IntList{3}, by_c), "do not match");
  CHECK(names_of(call("group_norm", x, 1, by_c)) == "N C H");
  CHECK_FAILS(call("group_norm", x, 1, by_h), "do not match");
  CHECK_FAILS(call("batch_norm", x, by_c, by_c, by_c, by_h, false, 0.1, 1e-5, false),
              "do not match");

  const Tensor target = kr::rename_(kr::zeros({3, 3}, kr::DType::int64), {"N", "H"});
  CHECK(names_of(call("cross_entropy_loss", x, target, by_c, 0)) == "N H");
  CHECK(names_of(call("cross_entropy_loss", x, x, by_c, 0)) == "N H");
  CHECK(names_of(call("cross_entropy_loss", x, target)).empty());
  CHECK_FAILS(call("cross_entropy_loss", x, kr::t(target)), "do not match");
  CHECK_FAILS(call("nll_loss_nd", x, target, by_h), "do not match");

  CHECK(kr::equal(x, kr::rename(x, {})));
  CHECK_FAILS(kr::equal(by_c, by_h), "do not match");
  CHECK_FAILS(kr::allclose(by_c, by_h), "do not match");
}

TEST_CASE("a batch keeps its name through stft and embedding_bag") {
  const auto none = std::nullopt;
  const Tensor signal = named("N T", {2, 16});
  CHECK(names_of(call("stft", signal, 4, 2, none, none, false, none, true)) == "N * T");
  CHECK(names_of(call("stft", signal, 4, 2, none, none, false, none, false)) == "N * T *");
  const Tensor words = Tensor::of<int64_t>({0, 1, 2});
  const Tensor bags = kr::rename_(Tensor::of<int64_t>({0, 2}), {"N"});
  CHECK(names_of(std::get<0>(kr::embedding_bag(named("V E", {3, 4}), words, bags))) == "N E");
}

TEST_CASE("a dimension that an operator uses up does not lend its name to a new one") {
  const Tensor shares = Tensor::of<float>({0.25, 0.5, 0.75});
  CHECK(names_of(call("quantile", nch(), shares, "C")) == "* N H");
  CHECK(names_of(call("quantile", nch(), kr::rename(shares, {"Q"}), "C", true)) == "Q N C H");
  CHECK(names_of(call("quantile", nch(), kr::rename(shares, {"Q"}))) == "Q");
  CHECK(names_of(call("pdist", named("N D", {3, 2}))) == "*");
  CHECK(names_of(call("multinomial", named("N C", {2, 3}), 2)) == "N *");
  CHECK(names_of(call("diag_embed", nch(), 0, 3, 1)) == "N * C *");
}

TEST_CASE("a dimension that passes through keeps its name, and a new or merged one has none") {
  const Tensor x = nch();
  const Tensor picks = kr::rename_(Tensor::of<int64_t>({1, 0}), {"K"});
  CHECK(names_of(kr::reshape(x, {6, 4})) == "* H");
  CHECK(names_of(kr::reshape(x, {2, 1, 3, 2, 2})) == "N * C * *");
  CHECK(names_of(kr::reshape(x, {3, 2, 4})) == "* * H");
  CHECK(names_of(kr::view(named("N C", {1, 6}), {1, 2, 3})) == "N * *");
  CHECK(names_of(kr::view(named("N L C", {1, 1, 6}), {1, 6})) == "* C");
  CHECK(names_of(kr::flatten(x, 1)) == "N *");
  CHECK(names_of(kr::unflatten(x, 2, {2, 2})) == "N C * *");
  CHECK(names_of(kr::permute(x, {2, 0, 1})) == "H N C");
  CHECK(names_of(kr::stack({x, x}, -1)) == "N C H *");
  CHECK(names_of(kr::squeeze(named("N C H", {1, 3, 1}))) == "C");
  CHECK(names_of(kr::expand(x, {5, 2, 3, 4})) == "* N C H");
  CHECK(names_of(kr::diagonal(x, 0, 0, 2)) == "C *");
  CHECK(names_of(kr::unbind(x, 1)[2]) == "N H");
  CHECK(names_of(std::get<1>(kr::max(x, 1))) == "N H");
  CHECK(names_of(kr::index(x, {Tensor(), picks})) == "N K H");
  CHECK(names_of(kr::index(x, {picks, Tensor(), picks})) == "K C");
  CHECK(names_of(kr::index_select(x, 1, picks)) == "N K H");
  CHECK(names_of(call("all.dims", x, IntList())) == "N C H");
  CHECK(names_of(kr::embedding(named("V E", {2, 3}), picks)) == "K E");
  CHECK(names_of(kr::as_strided(x, {2, 3, 4}, {1, 1, 1})) == "* * *");
  CHECK(names_of(x) == "N C H");
}

TEST_CASE("names go through convolution, pooling, norms and attention") {
  const Tensor images = named("N C H W", {2, 3, 6, 6});
  CHECK(names_of(kr::conv2d(images, kr::ones({5, 3, 3, 3}))) == "N * H W");
  CHECK(names_of(kr::conv2d(images, named("F C * *", {5, 3, 3, 3}))) == "N F H W");
  CHECK(names_of(kr::conv_transpose2d(images, named("C F * *", {3, 5, 3, 3}))) == "N F H W");
  CHECK_FAILS(kr::conv2d(images, named("F G * *", {5, 3, 3, 3})), "do not match");
  CHECK(names_of(kr::max_pool2d(images, 2)) == "N C H W");
  CHECK(names_of(kr::layer_norm(images, {6})) == "N C H W");
  const Tensor keys = named("B S E", {2, 5, 4});
  CHECK(names_of(kr::scaled_dot_product_attention(named("B L E", {2, 3, 4}), keys, keys)) ==
        "B L E");
}

TEST_CASE("a product may not sum over two names, nor give one twice") {
  const Tensor x = named("N C", {2, 3});
  CHECK(names_of(kr::mm(x, named("C K", {3, 4}))) == "N K");
  CHECK(names_of(kr::matmul(named("C", {3}), named("B C K", {5, 3, 4}))) == "B K");
  CHECK(names_of(kr::linear(nch(), kr::ones({5, 4}), named("K", {5}))) == "N C K");
  CHECK_FAILS(kr::mm(x, named("D K", {3, 4})), "\"C\" and \"D\" do not match");
  CHECK_FAILS(kr::matmul(x, kr::t(x)), "duplicate name \"N\"");
}

TEST_CASE("an operator with no rule gets its names from its parts, and no error from them") {
  const auto gram = [](const Tensor& x) { return kr::matmul(x, kr::transpose(x, 1, 2)); };
  const kr::Operator op = kr::define_function("my::gram(Tensor x) -> Tensor", gram);
  CHECK(names_of(op.call(nch())) == "N * *");
  CHECK_FAILS(gram(nch()), "duplicate name \"C\"");
}

TEST_CASE("names work on another device") {
  kr::add_search_folder(DEFERRED_FOLDER);
  const kr::Scope quiet({.fallback = kr::Fallback::allow});
  const Tensor x = nch().to(kr::Device("deferred"));
  CHECK(names_of(call("sum.dim_IntList", kr::relu(x), "C").to(kr::Device())) == "N H");
}

TEST_CASE("names survive a copy and a safetensors file, and are printed") {
  const ScratchFolder folder;
  const std::string path = folder / "named.safetensors";
  kr::write_safetensors(path, {{"x", named("N * H", {2, 3, 4})}, {"y", kr::ones({2})}},
                        {{"a", "b"}});
  const kr::TensorFile file = kr::read_tensor_file(path);
  CHECK(names_of(file.tensors.at("x")) == "N * H");
  CHECK(names_of(file.tensors.at("y")) == "*");
  CHECK(file.metadata == kr::FileMetadata{{"a", "b"}});
  CHECK(kr::to_string(kr::clone(named("N", {2}))) == "tensor([0., 1.], names=('N',))");

  std::string bytes = content_of(path);
  bytes.replace(bytes.find("N,*,H"), 5, "N,*,N");
  CHECK_FAILS(kr::read_tensor_file(folder.write("damaged.safetensors", bytes)),
              "\"dim_names.x\" is damaged: duplicate name");
}

TEST_CASE("names on a model's input come out on the right dimensions, with the same values") {
  const auto output_names = [](const std::string& model, kr::NameList names) {
    const kr::Method forward = kr::Model::load(fixture(model + ".pt2")).method();
    const std::vector<kr::Value> inputs = forward.sample_inputs();
    // With names a model runs as it was written, which rounds otherwise than its fused form.
    const kr::Model as_written = kr::Model::load(fixture(model + ".pt2"), {.optimize = false});
    const Tensor plain = as_written.method().run(inputs).tensor();
    for (const kr::Value& input : inputs) {
      kr::rename_(input.tensor(), names);
    }
    const Tensor output = forward.run(inputs).tensor();
    CHECK(output.to_vector<float>() == plain.to_vector<float>());
    return names_of(output);
  };
  CHECK(output_names("convnet", {"N", "C", "H", "W"}) == "N *");
  CHECK(output_names("convnet.decomposed", {"N", "C", "H", "W"}) == "N *");
  CHECK(output_names("transformer", {"N", "L"}) == "N L *");
  // Decomposed, its last layer merges N and L into the rows of a matrix.
  CHECK(output_names("transformer.decomposed", {"N", "L"}) == "* * *");
}

TEST_CASE("inside a model, names that clash or repeat become wildcards") {
  const kr_site site{sizeof(kr_site), 0, "", ""};
  const Tensor q = named("N L E", {2, 3, 3});
  kr::Scope model;
  model.set_site(&site);
  CHECK(names_of(kr::matmul(q, kr::transpose(q, 1, 2))) == "N * *");
  CHECK(names_of(kr::addcmul(q, named("D", {3}), q)) == "N L *");
}

TEST_CASE("the rows that a model scans or maps keep their name") {
  for (const std::string model : {"scan", "map_impl"}) {
    const kr::Method forward = kr::Model::load(fixture(model + ".pt2")).method();
    const std::vector<kr::Value> inputs = forward.sample_inputs();
    const size_t rows = model == "scan" ? 1 : 0;
    kr::rename_(inputs[rows].tensor(), {"T", "C"});
    CHECK(names_of(forward.run(inputs)[rows].tensor()) == "T C");
  }
}
