#include "block_reader.hpp"

#include "autocast.hpp"
#include "complex_numbers.hpp"
#include "sites.hpp"

namespace keyrail::model {
namespace {

constexpr std::string_view operator_prefix = "torch.ops.";
constexpr std::string_view higher_order_prefix = "torch.ops.higher_order.";

const Arithmetic* arithmetic_for(std::string_view target) {
  for (const std::string_view prefix :
       {"_operator.", "math.", "builtins.", "torch.sym_", "torch._sym_"}) {
    if (target.starts_with(prefix)) {
      return find_arithmetic(target.substr(prefix.size()));
    }
  }
  return nullptr;
}

// KR_KIND_NONE for a tag that is not that of a symbolic number.
kr_kind symbolic_kind(std::string_view tag) {
  if (tag == "as_sym_int") {
    return KR_KIND_INT;
  }
  if (tag == "as_sym_bool") {
    return KR_KIND_BOOL;
  }
  return tag == "as_sym_float" ? KR_KIND_FLOAT : KR_KIND_NONE;
}

// KR_KIND_NONE for a tag that is not that of a list which may hold variables.
kr_kind list_kind(std::string_view tag) {
  if (tag == "as_tensors" || tag == "as_optional_tensors") {
    return KR_KIND_TENSOR_LIST;
  }
  if (tag == "as_sym_ints" || tag == "as_sym_bools") {
    return KR_KIND_INT_LIST;
  }
  return tag == "as_sym_floats" ? KR_KIND_FLOAT_LIST : KR_KIND_NONE;
}

// The name that an argument gives to a variable, if it does.
const std::string* name_in(JsonView choice) {
  if (choice.key() == "as_tensor") {
    return &choice["name"].string();
  }
  if (symbolic_kind(choice.key()) != KR_KIND_NONE && choice.choice().key() == "as_name") {
    return &choice.choice().string();
  }
  return nullptr;
}

}  // namespace

std::string operator_name(std::string_view target) {
  const size_t dot = target.find('.', operator_prefix.size());
  if (!target.starts_with(operator_prefix) || dot == std::string_view::npos) {
    return std::string(target);
  }
  constexpr std::string_view plain = ".default";
  std::string_view name = target.substr(dot + 1);
  name.remove_suffix(name.ends_with(plain) ? plain.size() : 0);
  return text(target.substr(operator_prefix.size(), dot - operator_prefix.size()), "::", name);
}

// ---- Defining variables ----

void BlockReader::set_name(const std::string& name, VariableId variable) {
  if (!names_.emplace(name, variable).second) {
    damaged("'", name, "' is defined twice");
  }
}

VariableId BlockReader::define(const std::string& name, Type type) {
  const size_t taken = context_.name_counts[name]++;
  const VariableId id =
      context_.add({.name = taken == 0 ? name : text(name, ".", taken), .type = std::move(type)});
  set_name(name, id);
  return id;
}

VariableId BlockReader::define_tensor(const std::string& name) {
  return define(name, context_.types.tensor(source_["tensor_values"][name]));
}

VariableId BlockReader::define(JsonView argument) {
  const JsonView choice = argument.choice();
  const std::string* name = name_in(choice);
  if (name == nullptr) {
    return context_.add({.type = {.kind = list_kind(choice.key())}});
  }
  if (choice.key() == "as_tensor") {
    return define_tensor(*name);
  }
  Type type{.kind = symbolic_kind(choice.key())};
  if (type.kind == KR_KIND_INT) {
    if (const std::optional<JsonView> formula = source_["sym_int_values"].find(*name)) {
      type.value = context_.types.size(*formula);
    }
  }
  return define(*name, std::move(type));
}

void BlockReader::bind(JsonView argument, VariableId variable) {
  if (const std::string* name = name_in(argument.choice())) {
    set_name(*name, variable);
  }
}

VariableId BlockReader::constant(Value value) {
  const kr_kind kind = value.kind();
  return context_.add(
      {.type = {.kind = kind}, .origin = Origin::constant, .value = std::move(value)});
}

// ---- Using them ----

VariableId BlockReader::find(const std::string& name) const {
  const auto found = names_.find(name);
  if (found == names_.end()) {
    damaged("'", name, "' is used before it is defined");
  }
  return found->second;
}

VariableId BlockReader::use(JsonView argument) {
  const JsonView choice = argument.choice();
  const std::string_view tag = choice.key();
  if (tag == "as_tensor") {
    return use_tensor(choice["name"].string());
  }
  if (tag == "as_name") {
    return find(choice.string());
  }
  if (symbolic_kind(tag) != KR_KIND_NONE || tag == "as_optional_tensor") {
    return use(choice);
  }
  if (list_kind(tag) != KR_KIND_NONE) {
    return use_list(choice);
  }
  if (tag == "as_device") {
    if (!context_.device) {
      context_.device = context_.add(
          {.name = "device", .type = {.kind = KR_KIND_DEVICE}, .origin = Origin::device});
    }
    return *context_.device;
  }
  std::optional<Value> value = read_constant(choice);
  if (!value) {
    fail(ErrorKind::unsupported, "arguments of the kind '", printable(tag), "' are not supported");
  }
  return constant(std::move(*value));
}

VariableId BlockReader::use_tensor(const std::string& name) {
  const VariableId id = find(name);
  const std::optional<DType> dtype = context_.graph.variables[id].type.dtype;
  const bool casts =
      cast_ && dtype && dtype != cast_ && is_floating(*dtype) && dtype != DType::float64;
  return casts ? add_copy(id, cast_) : id;
}

VariableId BlockReader::use_item(JsonView list, JsonView item) {
  return list.key() == "as_tensors" ? use_tensor(item["name"].string()) : use(item);
}

VariableId BlockReader::use_list(JsonView choice) {
  Node node{.kind = NodeKind::list};
  for (const JsonView item : choice.items()) {
    node.inputs.push_back({use_item(choice, item)});
  }
  const VariableId list = context_.add({.type = {.kind = list_kind(choice.key())}});
  node.outputs = {list};
  add(std::move(node));
  return list;
}

BlockReader::Variables BlockReader::use_spread(Arguments inputs) {
  Variables variables;
  for (const JsonView input : inputs) {
    const JsonView choice = input["arg"].choice();
    if (!choice.is_array()) {
      variables.push_back(use(input["arg"]));
      continue;
    }
    for (const JsonView item : choice.items()) {
      variables.push_back(choice.key() == "as_ints" ? constant(item.integer())
                                                    : use_item(choice, item));
    }
  }
  return variables;
}

// ---- Nodes ----

std::vector<VariableId> BlockReader::read() {
  for (const JsonView node : source_["nodes"].items()) {
    read_node(node);
  }
  Variables results;
  for (const JsonView output : source_["outputs"].items()) {
    results.push_back(use(output));
  }
  return results;
}

void BlockReader::read_node(JsonView node) {
  const std::string& target = node["target"].string();
  // It only repeats the types, with the device and the strides of whoever exported.
  if (target == "torch.ops.aten._assert_tensor_metadata.default") {
    return;
  }
  const std::vector<JsonView> inputs = node["inputs"].items();
  const std::vector<JsonView> outputs = node["outputs"].items();
  site_ = read_site(node, enclosing_);
  try {
    if (target.starts_with(higher_order_prefix)) {
      read_higher_order(std::string_view(target).substr(higher_order_prefix.size()), inputs,
                        outputs);
    } else if (target.starts_with(operator_prefix)) {
      read_call(operator_name(target), inputs, outputs);
    } else if (const Arithmetic* operation = arithmetic_for(target)) {
      read_arithmetic(*operation, inputs, outputs);
    } else {
      fail(ErrorKind::unsupported, "there is no such operator");
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) {
      throw;
    }
    cast_.reset();
    add_spread({.kind = NodeKind::call, .name = operator_name(target), .obstacle = error.message()},
               outputs);
  }
}

std::optional<DType> BlockReader::cast_for(std::string_view op, Arguments inputs,
                                           Arguments outputs) {
  if (!autocast_ || outputs.empty() || outputs[0].choice().key() != "as_tensor") {
    return std::nullopt;
  }
  for (const JsonView input : inputs) {
    if (input["arg"].choice().key() == "as_scalar_type") {
      return std::nullopt;
    }
  }
  const JsonView meta = source_["tensor_values"][*name_in(outputs[0].choice())];
  return autocast_dtype(op, *autocast_, read_dtype(meta["dtype"]));
}

void BlockReader::read_call(const std::string& op, Arguments inputs, Arguments outputs) {
  Node node{.kind = NodeKind::call, .name = op};
  cast_ = cast_for(op, inputs, outputs);
  for (const JsonView input : inputs) {
    const std::string& name = input["name"].string();
    const JsonView choice = input["arg"].choice();
    const bool is_complex_operand = choice.key() == "as_complex" && name == "other" &&
                                    !outputs.empty() && outputs[0].choice().key() == "as_tensor";
    if (const auto overload = is_complex_operand ? overload_for_complex(op) : std::nullopt) {
      const JsonView result = source_["tensor_values"][*name_in(outputs[0].choice())];
      node.name = *overload;
      node.inputs.push_back({constant(complex_operand(choice, read_dtype(result["dtype"]))), name});
    } else {
      node.inputs.push_back({use(input["arg"]), name});
    }
  }
  cast_.reset();
  add_call(std::move(node), outputs);
}

void BlockReader::read_arithmetic(const Arithmetic& operation, Arguments inputs,
                                  Arguments outputs) {
  Node node{.kind = NodeKind::arithmetic, .name = std::string(operation.name)};
  for (const JsonView input : inputs) {
    node.inputs.push_back({use(input["arg"])});
  }
  add_spread(std::move(node), outputs);
}

void BlockReader::add_call(Node node, Arguments outputs) {
  // A call that is wrapped in another operator shows "no results" as one None.
  if (outputs.size() == 1 && outputs[0].choice().key() == "as_none") {
    outputs = {};
  }
  for (const JsonView output : outputs) {
    node.outputs.push_back(define(output));
  }
  const Variables results = node.outputs;
  add(std::move(node));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].choice().key() == "as_tensors") {
      add_spread({.kind = NodeKind::unpack, .inputs = {{results[i]}}}, outputs.subspan(i, 1));
    }
  }
}

VariableId BlockReader::add_copy(VariableId source, std::optional<DType> dtype) {
  const Type& original = context_.graph.variables[source].type;
  const VariableId copy = context_.add({.type = {.kind = KR_KIND_TENSOR,
                                                 .dtype = dtype ? dtype : original.dtype,
                                                 .dim_order = original.dim_order}});
  Node node{
      .kind = NodeKind::call, .name = "aten::_to_copy", .inputs = {{source}}, .outputs = {copy}};
  if (dtype) {
    node.inputs.push_back({constant(*dtype), "dtype"});
  }
  add(std::move(node));
  return copy;
}

void BlockReader::add_spread(Node node, Arguments outputs) {
  for (const JsonView output : outputs) {
    if (output.choice().key() != "as_tensors") {
      node.outputs.push_back(define(output));
      continue;
    }
    for (const JsonView item : output.choice().items()) {
      node.outputs.push_back(define_tensor(item["name"].string()));
    }
  }
  add(std::move(node));
}

void BlockReader::add(Node node) {
  site_limit.check(context_.site_bytes += site_.file.size() + site_.module_path.size());
  node.site = site_;
  block_.nodes.push_back(std::move(node));
}

}  // namespace keyrail::model
