// Python source, and the programs that it is compiled to and saved as.
#include "exercise.hpp"
#include "hosting/script_model.hpp"
#include "inputs.hpp"
#include "sdk/model/script/source_host.hpp"
#include "support/scratch_folder.hpp"

#include <keyrail/detail/json_writer.hpp>
#include <keyrail/tensor_files.hpp>

#include <set>

namespace keyrail::fuzz {
namespace {

// The function f, or else the module M, as in the compiler's tests.
Model compile(std::string_view source) {
  const auto host = std::make_shared<script::SourceHost>(std::string(source));
  script::Compiler compiler(host);
  script::Bundle bundle{compiler.program()};
  if (const auto function = host->global(0, "f")) {
    if (function->kind != script::HostKind::function) {
      fail(ErrorKind::type, "f is no function");
    }
    bundle.entries.push_back({"forward", &compiler.function(*function)});
  } else {
    bundle.root = instantiate(compiler.type("M", 0), *host, compiler);
    const script::Procedure* call = compiler.call(bundle.root.record().definition);
    if (call == nullptr) {
      fail(ErrorKind::type, "M has no forward");
    }
    bundle.entries.push_back({"forward", call});
  }
  compiler.compile_interface_methods();
  return detail::make_model(bounded_options(), [&](const kr_model_options* options,
                                                   kr_model** out) {
    *out = model::make_script_model({std::move(bundle)}, model::read_settings(options)).release();
    return KR_OK;
  });
}

void run_script(std::string_view input) { exercise(compile(input)); }

// What stands between each `start` and the next `end`.
Strings pieces_of(std::string_view all, std::string_view start, std::string_view end) {
  Strings pieces;
  for (size_t at = all.find(start); at != std::string_view::npos; at = all.find(start, at)) {
    at += start.size();
    pieces.emplace_back(all.substr(at, all.find(end, at) - at));
  }
  return pieces;
}

// The sources and the expressions in the compiler's tests.
Strings script_seeds() {
  std::set<std::string> seeds;
  for (const std::string& test : contents_in("tests/sdk/model/script", "_test.cpp", SIZE_MAX)) {
    for (const std::string& source : pieces_of(test, "R\"(\n", ")\"")) {
      seeds.insert(source);
    }
    for (const std::string& expression : pieces_of(test, "value_of(\"", "\")")) {
      seeds.insert(text("def f():\n  return ", expression, "\n"));
    }
  }
  return {seeds.begin(), seeds.end()};
}

// The program stands apart from the tensors, so that it is JSON and not a string within JSON.
void run_saved(std::string_view input) {
  const std::vector<Member> members = split_members(input);
  auto file = SafetensorsParts::of(content_named(members, "tensors"));
  const size_t first_key = std::min(file.header.find('"'), file.header.size());
  file.header = text(R"({"__metadata__":{"keyrail.format":"1","keyrail.program":)",
                     Json(content_named(members, "program.json")).text(), "}",
                     first_key < file.header.size() ? "," + file.header.substr(first_key) : "}");
  exercise(Model::load(file_of(file.joined()), bounded_options()));
}

Strings saved_seeds() {
  const ScratchFolder folder;
  Strings seeds;
  const auto add = [&](const std::string& path) {
    const TensorFile file = read_tensor_file(path);
    write_safetensors(folder / "tensors", file.tensors);
    seeds.push_back(join_members({{"program.json", file.metadata.at("keyrail.program")},
                                  {"tensors", content_of(folder / "tensors")}}));
  };
  add(paths_in("tests/fixtures/saved", "version_1.safetensors").at(0));
  for (const std::string& source : script_seeds()) {
    try {
      compile(source).save(folder / "model");
    } catch (const Error&) {
      continue;  // Many are there for their mistakes.
    }
    add(folder / "model");
  }
  return seeds;
}

}  // namespace

const Target script_target = {
    "script", Shape::python, run_script, script_seeds,
    "def class return if elif else for while in not and or is break continue pass del with as "
    "raise assert lambda yield try except import global None True False int float bool str Tensor "
    "List Dict Tuple Optional Union Any Final Future Module ModuleList ModuleDict ParameterList "
    "NamedTuple Enum Interface Parameter Buffer property staticmethod classmethod len range zip "
    "enumerate reversed sorted sum min max any all abs round divmod pow hash id ord chr hex bin "
    "print isinstance getattr hasattr list dict tuple slice super format torch.jit.annotate "
    "torch.jit.fork torch.jit.wait torch.jit.isinstance torch.tensor math.factorial math.gcd "
    "math.ldexp append extend insert pop remove index count sort copy clear update setdefault get "
    "keys items split rsplit splitlines join strip center ljust zfill expandtabs partition find "
    "replace startswith title tolist item ... ** // << >> := -> \\N{ \\x \\u \\U f' {!r:>3} ''' #"};

const Target saved_target = {
    "saved", Shape::members, run_saved, saved_seeds,
    "call builtin arithmetic invoke method callback list tuple dict object unpack get set cast "
    "test raise branch loop repeat with scan leave next finish shared float bytes device tensor "
    "sizes strides offset default keyword_only keywords constant unsupported index callee tested "
    "class module NamedTuple Enum interface Future Union Any parameter buffer extra_files"};

}  // namespace keyrail::fuzz
