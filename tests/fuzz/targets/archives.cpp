// PyTorch's two kinds of model file. An input is an archive's members, which are zipped here.
#include "exercise.hpp"
#include "files/safetensors.hpp"
#include "files/zip_archive.hpp"
#include "inputs.hpp"
#include "support/scratch_folder.hpp"
#include "support/zip_writer.hpp"

namespace keyrail::fuzz {
namespace {

// Not one of PyTorch's. A TorchScript archive does not say what sizes its inputs have.
constexpr std::string_view inputs_member = "inputs.safetensors";
// Larger seeds reach little more, and slow every mutation of theirs.
constexpr size_t max_seed_size = 40'000;

void run(std::string_view input) {
  const std::vector<Member> members = split_members(input);
  std::vector<ZipRecord> records;
  records.reserve(members.size());
  for (const Member& member : members) {
    records.push_back({"model/" + member.name, member.content});
  }
  std::vector<Tensor> tensors;
  if (const std::string_view given = content_named(members, inputs_member); !given.empty()) {
    for (const auto& [name, tensor] : files::read_safetensors(bytes_of(given)).tensors) {
      tensors.push_back(tensor);
    }
  }
  ModelOptions options = bounded_options();
  options.allow_unsupported = input.size() % 8 == 0;
  exercise(Model::load(file_of(zip_of(records)), options), tensors);
}

Strings unpack_all(const Strings& paths) {
  Strings seeds;
  for (const std::string& path : paths) {
    const files::ZipArchive archive(bytes_of(content_of(path)));
    std::vector<Member> members;
    for (const std::string& name : archive.names()) {
      members.push_back({name, std::string(archive.read(name).text())});
    }
    // "pt/convnet.traced.pt" goes with "pt/convnet.in.safetensors".
    const std::string inputs = path.substr(0, path.find('.', path.rfind('/'))) + ".in.safetensors";
    if (std::filesystem::exists(inputs)) {
      members.push_back({std::string(inputs_member), content_of(inputs)});
    }
    if (std::string seed = join_members(members); seed.size() <= max_seed_size) {
      seeds.push_back(std::move(seed));
    }
  }
  return seeds;
}

Strings pt2_seeds() { return unpack_all(paths_in("tests/fixtures/pt2", ".pt2")); }

Strings torchscript_seeds() {
  Strings paths = paths_in("tests/fixtures", ".pt");
  // It is no zip file.
  std::erase_if(paths, [](const std::string& path) { return path.ends_with("/legacy.pt"); });
  return unpack_all(paths);
}

}  // namespace

const Target pt2_target = {
    "pt2", Shape::members, run, pt2_seeds,
    "as_none as_tensor as_tensors as_optional_tensor as_optional_tensors as_int as_ints as_float "
    "as_floats as_bool as_bools as_string as_strings as_sym_int as_sym_ints as_sym_bool "
    "as_sym_bools as_sym_float as_sym_floats as_scalar_type as_memory_format as_layout as_device "
    "as_graph as_complex as_operator as_expr as_name token constant_input parameter_mutation "
    "loss_output Infinity NaN FloorDiv CeilDiv Mod PythonMod Max Min Pow Add Mul Rational Integer "
    "Float Symbol Eq And Not ToFloat TruncToInt oo builtins.dict collections.namedtuple "
    "_operator.floordiv _operator.pow _operator.lshift _operator.mod torch.sym_max math.trunc "
    "torch.ops.higher_order.wrap_with_autocast torch.ops.higher_order.with_effects"};

const Target torchscript_target = {
    "torchscript", Shape::members, run, torchscript_seeds,
    "__setstate__ __getstate__ __init__ __enter__ __exit__ __new__ __parameters__ __buffers__ "
    "__annotations__ __forward_hooks__ __forward_pre_hooks__ CONSTANTS.c0 Final Module "
    "ModuleInterface Interface NamedTuple Enum Optional Union List Dict Tuple Future Any Device "
    "number annotate unchecked_cast uninitialized fork getattr isinstance with while break "
    "continue del ops.prim.RaiseException ops.prim.NumToTensor ops.prim.TupleIndex torch.wait"};

}  // namespace keyrail::fuzz
