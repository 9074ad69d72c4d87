#include "files/torch_save.hpp"

#include "file_bytes.hpp"
#include "files/mapped_file.hpp"
#include "support/zip_writer.hpp"

#include <keyrail/tensor_files.hpp>

using files::Pickled;
using namespace std::string_literals;

namespace {

// From torch.save(torch.arange(6.)[1:5].view(2, 2).t()). "QK\1" sets the offset.
const std::string strided_tensor =
    "\x80\2ctorch._utils\n_rebuild_tensor_v2\nq\0((X\7\0\0\0storageq\1ctorch\nFloatStorage\nq\2"
    "X\1\0\0\0"
    "0q\3X\3\0\0\0cpuq\4K\6tq\5QK\1K\2K\2\x86q\6K\1K\2\x86q\7\x89"
    "ccollections\nOrderedDict\nq\x08)Rq\ttq\nRq\x0b."s;

Pickled read(std::string_view pickle) {
  return files::read_pickle(pickle, [](std::string_view) {
    return kr::Tensor::of<float>({0, 1, 2, 3, 4, 5}).storage();
  });
}

doctest::String refusal_of(const std::string& pickle) {
  return error_of([&] { read(pickle); });
}

std::string shown(const Pickled& value) {
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (size_t i = 0; i < value.items.size(); ++i) {
    items.push_back((value.keys.empty() ? "" : shown(value.keys[i]) + ": ") +
                    shown(value.items[i]));
  }
  switch (value.kind) {
    case Pickled::Kind::tuple:
      return kr::text("(", items, ")");
    case Pickled::Kind::list:
      return kr::text("[", items, "]");
    case Pickled::Kind::dict:
      return kr::text("{", items, "}");
    default:
      return kr::describe(value.leaf.raw());
  }
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

files::ZipArchive open_fixture(const std::string& name) {
  return files::ZipArchive(files::map_file(fixture(name)));
}

}  // namespace

TEST_CASE("plain data is read as Python pickled it, in protocols 2 and 4") {
  const std::string numbers =
      "(N\x88J\xff\xff\xff\xffK\xffM\xff\xffJ\0\0\0\x80\x8a\6\0\0\0\0\0\1\x8a\x08\0\0\0\0\0\0\0\x80"
      "G?\xe0\0\0\0\0\0\0"s;
  const std::string protocol2 = "\x80\2}q\0(X\1\0\0\0aq\1"s + numbers +
                                "X\2\0\0\0\xc3\xa9q\2tq\3X\1\0\0\0bq\4]q\5(]q\6}q\7eu."s;
  const std::string protocol4 = "\x80\4\x95I\0\0\0\0\0\0\0}\x94(\x8c\1a\x94"s + numbers +
                                "\x8c\2\xc3\xa9\x94t\x94\x8c\1b\x94]\x94(]\x94}\x94"
                                "eu.";
  for (const std::string& pickle : {protocol2, protocol4}) {
    CHECK(shown(read(pickle)) ==
          "{'a': (None, True, -1, 255, 65535, -2147483648, 1099511627776, -9223372036854775808, "
          "0.5, 'é'), 'b': [[], {}]}");
  }
}

TEST_CASE("a pickled size, device and dtype are read") {
  const std::string pickle =
      "\x80\2]q\0(ctorch\nSize\nq\1K\2K\3\x86q\2\x85q\3Rq\4ctorch\ndevice\nq\5X\4\0\0\0cudaq\6K\1"
      "\x86q\7Rq\x08"
      "ctorch\nfloat16\nq\te."s;
  CHECK(shown(read(pickle)) == "[(2, 3), 'cuda:1', float16]");
}

TEST_CASE("a pickled tensor keeps its offset and strides") {
  CHECK(read(strided_tensor).leaf.tensor().to_vector<float>() == std::vector<float>{1, 3, 2, 4});
}

TEST_CASE("a pickled tensor outside its storage is refused") {
  CHECK(refusal_of(replaced(strided_tensor, "QK\1", "QK\3")) == Contains("storage"));
  CHECK(refusal_of(replaced(strided_tensor, "QK\1", "QJ\xff\xff\xff\xff")) == Contains("offset"));
  CHECK(refusal_of(replaced(strided_tensor, "K\6t", "K\7t")) ==
        Contains("should hold 7 elements, but holds 6"));
}

TEST_CASE("a model's sample inputs are read with their nesting") {
  const Pickled inputs =
      files::read_torch_save(open_fixture("pt2/nested.pt2").nested("data/sample_inputs/model.pt"));
  CHECK(shown(inputs) ==
        "(((float32[3], (float32[3], float32[3])), {'b': float32[3], 'a': float32[3]}), "
        "{'scale': float32[3]})");
  const auto saved = kr::read_tensor_file(fixture("pt2/nested.0.in.safetensors")).tensors;
  CHECK(inputs.items[1].items[0].leaf.tensor().to_vector<float>() ==
        saved.at("5").to_vector<float>());
}

TEST_CASE("a state dict is read") {
  CHECK(shown(files::read_torch_save(open_fixture("refused/state_dict.pt"))) ==
        "{'0.weight': float32[2, 3], '0.bias': float32[2]}");
}

TEST_CASE("an archive from a big-endian machine is refused") {
  const files::ZipArchive archive(bytes_of(zip_of({{"byteorder", "big"}, {"data.pkl", "N."}})));
  CHECK(error_of([&] { files::read_torch_save(archive); }) == Contains("big-endian"));
}

TEST_CASE("any other Python object is refused by name") {
  CHECK(refusal_of("cdecimal\nDecimal\n)R.") == Contains("\"decimal.Decimal\""));
  CHECK(refusal_of("\x8c\2os\x8c\6getpid\x93)R.") == Contains("\"os.getpid\""));
  CHECK(error_of([] { files::read_torch_save(open_fixture("refused/whole_model.pt")); }) ==
        Contains("\"torch.nn.modules.container.Sequential\""));
}

TEST_CASE("a pickle may nest as deep as the limit and no deeper, and may not hold itself") {
  const auto nested = [](size_t depth) { return "N" + std::string(depth, '\x85') + "."; };
  CHECK(read(nested(files::max_pickle_depth)).kind == Pickled::Kind::tuple);
  CHECK(refusal_of(nested(files::max_pickle_depth + 1)) == Contains("nests deeper"));
  CHECK(refusal_of(nested(500'000)) == Contains("nests deeper"));
  CHECK(refusal_of("]q\1h\1a.") == Contains("nests deeper"));
}

TEST_CASE("a small pickle that stands for a vast tree or text is refused") {
  const auto doubled = [](std::string pickle, int times) {
    for (int i = 0; i < times; ++i) {
      pickle += "q\1h\1\x86";
    }
    return pickle + ".";
  };
  CHECK(refusal_of(doubled("N", 60)) == Contains("over the limit"));
  const std::string megabyte = "X\0\0\x10\0"s + std::string(1 << 20, 'x');
  CHECK(refusal_of(doubled(megabyte, 12)) == Contains("over the limit"));
}

TEST_CASE("a pickle that is cut short is refused, and no damage is worse than an error") {
  CHECK(read_damaged_copies(strided_tensor, [](const files::Bytes& file) { read(file.text()); }) ==
        0);
}
