#include "reader.hpp"

#include "block_reader.hpp"
#include "constraints.hpp"
#include "files/mapped_file.hpp"
#include "files/torch_save.hpp"
#include "pytrees.hpp"
#include "weights.hpp"

namespace keyrail::model {
namespace {

constexpr std::string_view program_record = "models/model.json";
constexpr std::string_view sample_record = "data/sample_inputs/model.pt";
constexpr int64_t schema_major = 8;

void require_known_version(JsonView program) {
  const int64_t major = program["schema_version"]["major"].integer();
  if (major != schema_major) {
    fail(ErrorKind::unsupported, "its schema has version ", major, ", and Keyrail reads version ",
         schema_major, ". Export it with PyTorch 2.9 to 2.14");
  }
}

// An export's graph takes its weights as inputs and gives its writes as outputs. This turns those
// into variables and calls, and leaves what a caller sees.
class SignatureReader {
 public:
  SignatureReader(const files::ZipArchive& archive, GraphContext& context, JsonView module)
      : graph_(context.graph),
        module_(module),
        reader_(context, module["graph"], graph_.body),
        weights_(archive, "weights"),
        constants_(archive, "constants") {}

  void read() {
    const std::vector<JsonView> inputs = module_["graph"]["inputs"].items();
    const std::vector<JsonView> input_specs = specs("input_specs", inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      read_input(input_specs[i].choice(), inputs[i]);
    }
    const std::vector<VariableId> outputs = reader_.read();
    const std::vector<JsonView> output_specs = specs("output_specs", outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      read_output(output_specs[i].choice(), outputs[i]);
    }
  }

 private:
  std::vector<JsonView> specs(std::string_view key, size_t count) const {
    std::vector<JsonView> items = module_["signature"][key].items();
    if (items.size() != count) {
      damaged("'", key, "' has ", items.size(), " entries, but the graph has ", count);
    }
    return items;
  }

  void read_input(JsonView spec, JsonView argument) {
    const std::string_view kind = spec.key();
    if (kind == "parameter") {
      add_weight(argument, spec["parameter_name"].string(), weights_);
    } else if (kind == "buffer") {
      const bool persistent = spec["persistent"].boolean();
      add_weight(argument, spec["buffer_name"].string(), persistent ? weights_ : constants_);
    } else if (kind == "tensor_constant") {
      add_weight(argument, spec["tensor_constant_name"].string(), constants_);
    } else if (kind == "token") {
      reader_.bind(argument, reader_.constant({}));
    } else if (kind == "user_input" || kind == "constant_input") {
      graph_.body.parameters.push_back(read_parameter(spec, argument));
    } else {
      fail(ErrorKind::unsupported, "it has an input of the kind '", printable(kind),
           "', and only tensors and plain values are supported");
    }
  }

  VariableId read_parameter(JsonView spec, JsonView argument) {
    if (std::optional<Value> fixed = read_constant(argument.choice())) {
      const VariableId id = reader_.constant(std::move(*fixed));
      if (const std::optional<JsonView> name = spec.find("name")) {
        graph_.variables[id].name = name->string();
      }
      return id;
    }
    const VariableId id = reader_.define(argument);
    const Variable& variable = graph_.variables[id];
    if (variable.name.empty()) {
      damaged("an input has no name");
    }
    if (variable.type.kind == KR_KIND_TENSOR && !variable.type.dtype) {
      fail(ErrorKind::unsupported, "input '", printable(variable.name),
           "' has a dtype that is not supported, such as an 8-bit float");
    }
    return id;
  }

  void add_weight(JsonView argument, const std::string& name, WeightReader& source) {
    const Tensor tensor = source.read(name);
    const VariableId id = reader_.define(argument);
    Variable& variable = graph_.variables[id];
    if (!fits(tensor, variable.type)) {
      damaged("weight '", name, "' is ", tensor, ", which is not what the graph takes");
    }
    variable.name = name;
    variable.origin = Origin::weight;
    variable.value = tensor;
    weight_ids_[name] = id;
  }

  static bool fits(const Tensor& tensor, const Type& type) {
    if (type.dtype != tensor.dtype() || type.sizes->size() != tensor.sizes().size()) {
      return false;
    }
    for (int64_t d = 0; d < tensor.dim(); ++d) {
      if ((*type.sizes)[d].fixed().value_or(tensor.size(d)) != tensor.size(d)) {
        return false;
      }
    }
    return true;
  }

  void read_output(JsonView spec, VariableId output) {
    const std::string_view kind = spec.key();
    if (kind == "user_output" || kind == "loss_output") {
      graph_.body.results.push_back(output);
    } else if (kind == "buffer_mutation") {
      write_back(find_weight(spec["buffer_name"].string()), output);
    } else if (kind == "parameter_mutation") {
      write_back(find_weight(spec["parameter_name"].string()), output);
    } else if (kind == "user_input_mutation") {
      write_back(reader_.find(spec["user_input_name"].string()), output);
    } else if (kind != "token") {
      fail(ErrorKind::unsupported, "it has an output of the kind '", printable(kind),
           "'. Keyrail computes no gradients: export the forward pass alone");
    }
  }

  VariableId find_weight(const std::string& name) const {
    const auto found = weight_ids_.find(name);
    if (found == weight_ids_.end()) {
      damaged("it writes to the weight '", name, "', which it does not have");
    }
    return found->second;
  }

  void write_back(VariableId target, VariableId source) {
    graph_.body.nodes.push_back(
        {.kind = NodeKind::call, .name = "aten::copy_", .inputs = {{target}, {source}}});
  }

  Graph& graph_;
  JsonView module_;
  BlockReader reader_;
  WeightReader weights_;
  WeightReader constants_;
  std::map<std::string, VariableId> weight_ids_;
};

void require_leaf_count(const Nesting& nesting, size_t count, std::string_view what) {
  const size_t leaves = leaves_of(nesting).size();
  if (leaves != count) {
    damaged("its graph has ", count, " ", what, ", but its signature has ", leaves);
  }
}

void flatten(const files::Pickled& value, std::vector<Value>& leaves) {
  if (value.kind == files::Pickled::Kind::leaf) {
    leaves.push_back(value.leaf);
  }
  for (const files::Pickled& item : value.items) {
    flatten(item, leaves);
  }
}

// The record holds the tuple (args, kwargs), or is empty.
std::vector<Value> read_sample_inputs(const files::ZipArchive& archive, size_t count) {
  if (!archive.contains(sample_record) || archive.size_of(sample_record) == 0) {
    fail(ErrorKind::not_found, "the model was saved without sample inputs");
  }
  std::vector<Value> leaves;
  flatten(files::read_torch_save(archive.nested(sample_record)), leaves);
  if (leaves.size() != count) {
    damaged("it takes ", count, " inputs, but has ", leaves.size(), " sample inputs");
  }
  return leaves;
}

}  // namespace

Function read_pt2(files::ZipArchive archive) {
  files::require_little_endian(archive);
  if (!archive.contains(program_record)) {
    fail(ErrorKind::format, "the archive has no ", program_record,
         ", so it may hold compiled code alone. Write the model with torch.export.save");
  }
  const files::Bytes source = archive.read(program_record);
  const JsonDocument document(source.text(), std::string(program_record));
  files::drop_pages(source.data(), source.size());
  const JsonView program = document.root();
  require_known_version(program);

  Function function;
  function.name = "forward";
  GraphContext context(function.graph);
  SignatureReader(archive, context, program["graph_module"]).read();

  const size_t input_count = function.graph.body.parameters.size();
  read_nesting(program["graph_module"], function);
  require_leaf_count(function.parameters, input_count, "inputs");
  require_leaf_count(function.result, function.graph.body.results.size(), "outputs");
  function.ranges = read_ranges(program, context.types);
  function.guards = read_guards(program, function);
  function.sample_inputs = [archive = std::move(archive), input_count] {
    return read_sample_inputs(archive, input_count);
  };
  return function;
}

}  // namespace keyrail::model
