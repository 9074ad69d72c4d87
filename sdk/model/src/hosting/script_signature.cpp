#include "script_signature.hpp"

#include "pt2/limits.hpp"
#include "script/state.hpp"
#include "script_results.hpp"
#include "trees.hpp"

namespace keyrail::model {
namespace {

using script::Datum;
using script::TypeKind;

void describe_slot(const script::Type& type, kr_slot& slot) {
  const script::Type none = TypeKind::none;
  const script::Type present = type.is_optional() ? without(type, none).value_or(none) : type;
  slot.kind = present.is(TypeKind::number) ? kr_kind{KR_KIND_FLOAT} : kind_of(present);
  slot.flags |= type.is_optional() || type.is(TypeKind::any) ? KR_SLOT_OPTIONAL : 0;
  slot.flags |= slot.kind == KR_KIND_TENSOR ? KR_SLOT_ANY_TENSOR : 0;
  if (is_list_kind(slot.kind) || (slot.kind == KR_KIND_NONE && !present.is(TypeKind::none))) {
    slot.kind = is_list_kind(slot.kind) ? slot.kind : kr_kind{KR_KIND_LIST};
    slot.flags |= KR_SLOT_NESTED;
  }
}

// Calls `store(slot, part)` for each leaf.
template <class Store>
void spread(const kr_structure& structure, const Datum& datum, const Store& store) {
  if (structure.kind == KR_STRUCTURE_LEAF) {
    return store(structure.first_slot, datum);
  }
  if (datum.items().size() != structure.child_count) {
    fail(ErrorKind::type, "expected a tuple of ", structure.child_count, " items, got ",
         datum.items().size());
  }
  for (size_t i = 0; i < structure.child_count; ++i) {
    spread(*structure.children[i], datum.items()[i], store);
  }
}

Datum gather(const kr_method& method, const kr_structure& structure, const script::Type& type,
             std::span<const kr_value> inputs, ArgumentReader& reader) {
  if (structure.kind == KR_STRUCTURE_LEAF) {
    const size_t slot = structure.first_slot;
    return reader.read(leaf_of(inputs[slot]), type, method.inputs[slot]->path);
  }
  script::Data items;
  items.reserve(structure.child_count);
  for (const kr_structure* child : children_of(structure)) {
    items.push_back(gather(method, *child, type.part(items.size()), inputs, reader));
  }
  return Datum::new_tuple(std::move(items), type.definition());
}

}  // namespace

Nesting ScriptSignature::Side::add(const script::Type& type, std::string key, std::string path) {
  path_limit.check(path.size());
  nesting_limit.check(++parts);
  Nesting added{.key = std::move(key), .path = std::move(path)};
  if (!type.is(TypeKind::tuple)) {
    leaves.push_back(graph.add({.type = Type::of(type)}));
    types.push_back(type);
    return added;
  }
  added.kind = KR_STRUCTURE_TUPLE;
  added.children.reserve(type.parts().size());
  for (size_t i = 0; i < type.parts().size(); ++i) {
    const std::string field = type.definition() ? type.definition()->fields[i].name : "";
    const std::string step = field.empty() ? text("[", i, "]") : "." + field;
    added.children.push_back(add(type.part(i), field, added.path + step));
  }
  return added;
}

void ScriptSignature::Side::describe(Nesting root) {
  nesting = std::move(root);
  Interface& described = interface.emplace(graph, nesting, leaves);
  for (size_t i = 0; i < types.size(); ++i) {
    describe_slot(types[i], described.slot(i));
  }
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): `describe` sets each interface.
ScriptSignature::ScriptSignature(std::span<const script::Parameter> parameters,
                                 const script::Type& result, kr_method& method)
    : parameters_(parameters), method_(method) {
  Nesting all{.kind = KR_STRUCTURE_TUPLE};
  all.children.reserve(parameters.size());
  for (const script::Parameter& parameter : parameters) {
    all.children.push_back(inputs_.add(parameter.type, parameter.name, parameter.name));
  }
  inputs_.describe(std::move(all));
  outputs_.describe(outputs_.add(result, "", "output"));

  method.input_count = inputs_.leaves.size();
  method.output_count = outputs_.leaves.size();
  method.inputs = inputs_.interface->slots();
  method.outputs = outputs_.interface->slots();
  method.parameters = inputs_.interface->structure();
  method.result = outputs_.interface->structure();

  defaults_.resize(method.input_count);
  const auto keep = [&](size_t index, const Datum& part) {
    kr_slot& slot = inputs_.interface->slot(index);
    defaults_[index] = to_slot(part, slot.kind);
    slot.fixed_value = defaults_[index].raw();
    slot.flags |= KR_SLOT_HAS_DEFAULT;
  };
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].default_value) {
      spread(*method.parameters->children[i], *parameters[i].default_value, keep);
    }
  }
}
// NOLINTEND(bugprone-unchecked-optional-access)

Datum ScriptSignature::default_of(size_t parameter, ArgumentReader& reader) const {
  const script::Parameter& wanted = parameters_[parameter];
  if (!wanted.default_value) {
    fail(ErrorKind::type, printable(method_.name), "() needs the argument ",
         printable(text(wanted.name, ": ", wanted.type)));
  }
  return copy_with(*wanted.default_value,
                   [&](const Tensor& tensor) { return reader.move(tensor); });
}

void ScriptSignature::read_flat(std::span<const kr_value> inputs, ArgumentReader& reader,
                                script::Data& out) const {
  const auto refuse = [&] {
    std::vector<std::string> slots;
    slots.reserve(method_.input_count);
    for (const kr_slot* slot : std::span(method_.inputs, method_.input_count)) {
      slots.push_back(printable(text(slot->path, ": ", slot->type)));
    }
    fail(ErrorKind::type, printable(method_.name), "() takes (", slots, "), but got ",
         inputs.size(), inputs.size() == 1 ? " input" : " inputs");
  };
  if (inputs.size() > method_.input_count) {
    refuse();
  }
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const kr_structure& structure = *method_.parameters->children[i];
    if (structure.first_slot + structure.slot_count <= inputs.size()) {
      out.push_back(gather(method_, structure, parameters_[i].type, inputs, reader));
    } else if (structure.first_slot >= inputs.size() && parameters_[i].default_value) {
      out.push_back(default_of(i, reader));
    } else {
      refuse();
    }
  }
}

void ScriptSignature::read_tree(const kr_tree& arguments, ArgumentReader& reader,
                                script::Data& out) const {
  if (const auto flat = flat_arguments(arguments)) {
    return read_flat(*flat, reader, out);
  }
  const std::vector<const kr_tree*> matched = match_parameters(method_, arguments);
  for (size_t i = 0; i < matched.size(); ++i) {
    const script::Parameter& parameter = parameters_[i];
    if (matched[i] != nullptr && parameter.is_keyword_only &&
        matched[i]->key.kind == KR_KIND_NONE) {
      fail(ErrorKind::type, printable(method_.name), "() takes ", printable(parameter.name),
           " only by name");
    }
    out.push_back(matched[i] != nullptr ? reader.read(*matched[i], parameter.type, parameter.name)
                                        : default_of(i, reader));
  }
}

void ScriptSignature::write_flat(const Datum& result, kr_value* outputs) const {
  spread(*method_.result, result, [&](size_t slot, const Datum& part) {
    outputs[slot] = to_slot(part, method_.outputs[slot]->kind).release();
  });
}

}  // namespace keyrail::model
