// The formats that hold tensors, and the two that PyTorch's files are made of.
#include "exercise.hpp"
#include "files/format.hpp"
#include "files/npy.hpp"
#include "files/pickle_heap.hpp"
#include "files/safetensors.hpp"
#include "inputs.hpp"
#include "support/zip_writer.hpp"

namespace keyrail::fuzz {
namespace {

using namespace std::string_view_literals;
using files::Format;
using files::ZipArchive;

// A reader is given only what was recognised as its format.
files::Bytes recognised(std::string_view input, Format expected) {
  files::Bytes file = bytes_of(input);
  if (const Format format = files::format_of(file); format != expected) {
    files::refuse_as_tensors(format);
  }
  return file;
}

void run_npy(std::string_view input) { touch(files::read_npy(recognised(input, Format::npy))); }

Strings npy_seeds() { return contents_in("tests/fixtures/npy", ".npy"); }

void run_safetensors(std::string_view input) {
  const TensorFile file = files::read_safetensors(recognised(input, Format::safetensors));
  for (const auto& [name, tensor] : file.tensors) {
    touch(tensor);
    tensor.names();
  }
}

Strings safetensors_seeds() {
  Strings seeds = contents_in("tests/fixtures", ".safetensors", 512);
  seeds.push_back(SafetensorsParts{R"({"__metadata__":{"dim_names.x":"N,*"},)"
                                   R"("x":{"dtype":"BOOL","shape":[1,2],"data_offsets":[0,2]}})",
                                   "\1\2"}
                      .joined());
  return seeds;
}

void read_records(const ZipArchive& archive) {
  // Larger records are within the limits, but leave time for few inputs.
  constexpr uint64_t max_size = 1 << 20;
  files::format_of(archive);
  for (const std::string& name : archive.names()) {
    if (archive.size_of(name) <= max_size) {
      const Storage storage = archive.storage(name);
      touch(Tensor::over(storage, DType::uint8, {static_cast<int64_t>(storage.nbytes())}));
      if (archive.read(name).text().starts_with("PK")) {
        files::format_of(archive.nested(name));
      }
    }
  }
}

void run_zip(std::string_view input) { read_records(ZipArchive(bytes_of(input))); }

Strings zip_seeds() {
  Strings seeds = contents_in("tests/fixtures", ".pt", 3500);
  for (const bool zip64 : {false, true}) {
    const std::string inner = zip_of({{"a.npy", "inner", zip64}});
    seeds.push_back(zip_of({{"m/", ""}, {"m/a", "stored"}, {"m/b", "deflated", true}}, zip64));
    seeds.push_back(zip_of({{"archive_format", "pt2"}, {"nested", inner, !zip64}}, zip64));
  }
  return seeds;
}

void touch_all(const files::Pickled& tree) {
  if (tree.leaf.is_tensor()) {
    touch(tree.leaf.tensor());
  }
  std::ranges::for_each(tree.keys, touch_all);
  std::ranges::for_each(tree.items, touch_all);
}

// In both dialects. The plain one reads less, so it is tried only on what the other accepts.
void run_pickle(std::string_view input) {
  const auto storages = [](std::string_view key) {
    return bytes_of(std::string(key.size() == 1 ? 8192 : 24, '\2')).storage(16);
  };
  files::PickleHeap heap;
  files::read_script_pickle(input, storages, heap);
  bool is_plain = true;
  for (const files::PickleObject& object : heap.objects()) {
    is_plain = is_plain && object.kind != files::PickleObject::Kind::script_class;
    if (object.value.is_tensor()) {
      touch(object.value.tensor());
    }
  }
  if (is_plain) {
    touch_all(files::read_pickle(input, storages));
  }
}

Strings pickle_seeds() {
  Strings seeds;
  const auto add = [&](const ZipArchive& archive) {
    for (const std::string_view name : {"data.pkl", "constants.pkl"}) {
      if (archive.contains(name) && archive.size_of(name) <= 2048) {
        seeds.emplace_back(archive.read(name).text());
      }
    }
  };
  for (const std::string& file : contents_in("tests/fixtures/pt", ".pt", 16384)) {
    add(ZipArchive(bytes_of(file)));
  }
  for (const std::string& file : contents_in("tests/fixtures/pt2", ".pt2", 16384)) {
    add(ZipArchive(bytes_of(file)).nested("data/sample_inputs/model.pt"));
  }
  return seeds;
}

}  // namespace

const Target npy_target = {"npy", Shape::words, run_npy, npy_seeds,
                           "'descr' 'fortran_order' 'shape' True False <f4 >c16 |b1 =i8 () L"};

const Target safetensors_target = {
    "safetensors", Shape::safetensors, run_safetensors, safetensors_seeds,
    "__metadata__ dim_names.0 dtype shape data_offsets BOOL U8 I8 I16 I32 I64 U16 F16 BF16 F32 "
    "F64 C64 F8_E4M3 \\u0000 N,*"};

const Target zip_target = {"zip", Shape::bytes, run_zip, zip_seeds,
                           "PK\1\2 PK\3\4 PK\5\6 PK\6\6 PK\6\7 \xff\xff\xff\xff \1\0\x18\0 "
                           "__MACOSX/ data.pkl constants.pkl archive_format .npy"sv};

const Target pickle_target = {
    "pickle", Shape::bytes, run_pickle, pickle_seeds,
    "cbuiltins\ncomplex\n ctorch\nSize\n ctorch\ndevice\n ctorch\nfloat16\n ctorch\nTensor\n "
    "ctorch\nBoolStorage\n ctorch\nComplexDoubleStorage\n ctorch\nQInt8Storage\n c__torch__\nM\n "
    "ctorch._utils\n_rebuild_parameter\n ctorch._tensor\n_rebuild_from_type_v2\n "
    "ctorch._utils\n_rebuild_qtensor\n ctorch.jit._pickle\nrestore_type_tag\n "
    "ctorch.jit._pickle\nbuild_intlist\n ccollections\nOrderedDict\n \x8c\5torch\x8c\4Size\x93 "
    "\x8a\x08\xff\xff\xff\xff\xff\xff\xff\x7f \x8a\x08\0\0\0\0\0\0\0\x80 J\xff\xff\xff\xff "
    "G\x3f\xf0\0\0\0\0\0\0 )\x81 \x85R \x86R q\1 h\1 h\1h\1\x86q\1"sv};

}  // namespace keyrail::fuzz
