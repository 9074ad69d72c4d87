#include "files/safetensors.hpp"
#include "graph/json_arrays.hpp"
#include "graph/printing.hpp"
#include "graph/verify.hpp"
#include "pt2/json.hpp"
#include "reach.hpp"
#include "saved.hpp"
#include "tensor_entries.hpp"

#include <algorithm>

namespace keyrail::script {
namespace {

using model::array_of;
using Jsons = std::vector<Json>;

Json tagged(const char* tag, const Json& value) { return Json::object({{tag, value}}); }

// JSON can hold only UTF-8.
Json string_json(const std::string& string) {
  const auto is_ascii = [](char c) { return (c & 0x80) == 0; };
  if (std::ranges::all_of(string, is_ascii) || printable(string) == string) {
    return string;
  }
  std::string digits;
  for (const unsigned char byte : string) {
    digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return tagged("bytes", digits);
}

class Writer {
 public:
  explicit Writer(const Bundle& bundle) : bundle_(bundle), reach_(bundle) {
    add_tensors(bundle.root, "");
    for (const Procedure* procedure : reach_.procedures) {
      model::verify(procedure->graph);
      procedures_.emplace(procedure, procedures_.size());
      for (const Parameter& parameter : procedure->parameters) {
        add_tensors(parameter.default_value.value_or(Datum()), "default:" + parameter.name);
      }
      for (const model::Variable& variable : procedure->graph.variables) {
        add_tensors(Datum::from(variable.value.raw()), "constant:" + variable.name);
      }
    }
  }

  Json program() {
    const auto entry_json = [&](const Bundle::Entry& entry) {
      return Json::object({{"name", entry.name}, {"procedure", procedures_.at(entry.procedure)}});
    };
    const auto method_json = [&](const Reach::Method& method) {
      return Json::object({{"class", type(Type::of(method.owner))},
                           {"name", method.name},
                           {"procedure", procedures_.at(method.procedure)}});
    };
    const auto file_json = [](const auto& file) {
      return Json::object(
          {{"name", string_json(file.first)}, {"content", string_json(file.second)}});
    };
    // The tables fill as the rest is written, so they come last.
    return Json::object(
        {{"root", value(bundle_.root, 0)},
         {"entries", array_of(bundle_.entries, entry_json)},
         {"methods", array_of(reach_.methods, method_json)},
         {"procedures", array_of(reach_.procedures, [&](auto* one) { return procedure(*one); })},
         {"extra_files", array_of(bundle_.extra_files, file_json)},
         {"shared", Json::array(shared_.items)},
         {"types", Json::array(types_.items)},
         {"files", Json::array(files_.items)}});
  }

  const FileTensors& tensors() const { return entries_.tensors(); }

 private:
  template <class Key>
  struct Table {
    /// `make` may add others first.
    template <class Make>
    size_t index(const Key& key, Make make) {
      if (const auto found = indices.find(key); found != indices.end()) {
        return found->second;
      }
      items.push_back(make());
      return indices[key] = items.size() - 1;
    }

    std::map<Key, size_t> indices;
    Jsons items;
  };

  void add_tensors(const Datum& root, const std::string& prefix) {
    walk(root, [&](const Datum& datum, const std::string& path) {
      if (datum.is(Kind::tensor)) {
        entries_.add(datum.tensor(), prefix + path);
      } else if (datum.is(Kind::resource)) {
        fail(ErrorKind::unsupported, "'", printable(path),
             "' is a stream or an event, which cannot be saved");
      }
      return true;
    });
  }

  // ---- Types and values ----

  size_t type(const Type& given, size_t depth = 0) {
    if (const ClassPtr& definition = given.definition()) {
      return types_.index({definition.get(), ""},
                          [&] { return class_json(*definition, deeper(depth)); });
    }
    Json::Members members = {{"kind", name_of(given.kind())}};
    if (!given.parts().empty()) {
      members.emplace_back("parts", array_of(given.parts(), [&](const Type& part) {
                             return type(part, deeper(depth));
                           }));
    }
    Json json = Json::object(members);
    return types_.index({nullptr, json.text()}, [&] { return json; });
  }

  Json class_json(const Class& definition, size_t depth) {
    const auto field_json = [&](const Field& field) {
      return Json::object({{"name", field.name},
                           {"type", type(field.type, depth)},
                           {"role", role_names[static_cast<size_t>(field.role)]}});
    };
    const auto member_json = [&](const Class::Member& member) {
      return Json::object(
          {{"name", member.name}, {"value", constant(Datum::from(member.value.raw()))}});
    };
    return Json::object({{"kind", class_kind_names[static_cast<size_t>(definition.kind)]},
                         {"name", definition.name},
                         {"fields", array_of(definition.fields, field_json)},
                         {"members", array_of(definition.members, member_json)}});
  }

  Json value(const Datum& datum, size_t depth) {
    switch (datum.kind()) {
      case Kind::none:
        return {};
      case Kind::boolean:
        return datum.boolean();
      case Kind::integer:
        return datum.integer();
      case Kind::real:
        return tagged("float", text(datum.real()));
      case Kind::string:
        return string_json(datum.string());
      case Kind::device:
        return tagged("device", datum.device().name());
      default:
        return tagged("shared", shared_.index(datum.identity(),
                                              [&] { return shared(datum, deeper(depth)); }));
    }
  }

  Json shared(const Datum& datum, size_t depth) {
    const auto item_json = [&](const Datum& item) { return value(item, depth); };
    if (datum.is(Kind::tensor)) {
      return Json::object(entries_.place(datum.tensor()));
    }
    if (datum.is(Kind::list)) {
      return tagged("list", array_of(datum.list(), item_json));
    }
    if (datum.is(Kind::dict)) {
      return tagged("dict", array_of(datum.dict(), [&](const Dict::Entry& entry) {
                      return Json::array({item_json(entry.first), item_json(entry.second)});
                    }));
    }
    const Record& record = datum.record();
    Json::Members members = {
        {datum.is(Kind::tuple) ? "tuple" : "object", array_of(record.items, item_json)}};
    if (record.definition) {
      members.emplace_back("class", type(Type::of(record.definition)));
    }
    return Json::object(members);
  }

  // A constant list has no identity, so it is written in place.
  Json constant(const Datum& datum) {
    if (datum.is(Kind::list)) {
      return array_of(datum.list(), [&](const Datum& item) { return constant(item); });
    }
    return value(datum, 0);
  }

  // ---- Code ----

  Json procedure(const Procedure& procedure) {
    const auto parameter_json = [&](const Parameter& parameter) {
      Json::Members members = {{"name", parameter.name}, {"type", type(parameter.type)}};
      if (parameter.default_value) {
        members.emplace_back("default", Json::array({value(*parameter.default_value, 0)}));
      }
      if (parameter.is_keyword_only) {
        members.emplace_back("keyword_only", true);
      }
      return Json::object(members);
    };
    Jsons blocks;
    block(procedure.graph.body, blocks, procedure);
    return Json::object({{"name", procedure.name},
                         {"parameters", array_of(procedure.parameters, parameter_json)},
                         {"result", type(procedure.result)},
                         {"variables", array_of(procedure.graph.variables,
                                                [&](auto& one) { return variable(one); })},
                         {"blocks", Json::array(blocks)}});
  }

  Json variable(const model::Variable& variable) {
    Json::Members members = {{"type", type(variable.type.declared.value_or(Type()))}};
    if (!variable.name.empty()) {
      members.emplace_back("name", variable.name);
    }
    if (variable.origin != model::Origin::computed) {
      const bool is_device = variable.origin == model::Origin::device;
      const Datum datum = is_device ? Datum(Device()) : Datum::from(variable.value.raw());
      members.emplace_back("constant", Json::array({constant(datum)}));
    }
    return Json::object(members);
  }

  size_t block(const model::Block& block, Jsons& blocks, const Procedure& owner) {
    const size_t index = blocks.size();
    blocks.emplace_back();
    const Json nodes = array_of(block.nodes, [&](auto& one) { return node(one, blocks, owner); });
    blocks[index] = Json::object({{"parameters", array_of(block.parameters)},
                                  {"nodes", nodes},
                                  {"results", array_of(block.results)}});
    return index;
  }

  Json node(const model::Node& node, Jsons& blocks, const Procedure& owner) {
    if (node.kind == model::NodeKind::callback) {
      fail(ErrorKind::unsupported, printable(owner.name), " calls '", printable(node.name),
           "', which runs in Python, so it cannot be saved\n  at ", model::to_text(node.site),
           "\n  Mark that function as unused rather than ignored, or let it compile.");
    }
    Json::Members members = {{"kind", name_of(node.kind)}};
    const auto add_if = [&](bool holds, const char* key, auto make) {
      if (holds) {
        members.emplace_back(key, make());
      }
    };
    const auto has_name = [](const model::Input& input) { return !input.name.empty(); };
    add_if(!node.name.empty(), "name", [&] { return node.name; });
    add_if(!node.inputs.empty(), "inputs",
           [&] { return array_of(node.inputs, std::mem_fn(&model::Input::variable)); });
    add_if(std::ranges::any_of(node.inputs, has_name), "keywords",
           [&] { return array_of(node.inputs, std::mem_fn(&model::Input::name)); });
    add_if(!node.outputs.empty(), "outputs", [&] { return array_of(node.outputs); });
    add_if(!node.blocks.empty(), "blocks", [&] {
      return array_of(node.blocks, [&](auto& inner) { return block(inner, blocks, owner); });
    });
    add_if(node.index != 0, "index", [&] { return node.index; });
    add_if(node.callee != nullptr, "callee", [&] { return procedures_.at(node.callee); });
    add_if(node.kind == model::NodeKind::test, "tested", [&] { return type(node.tested); });
    add_if(!node.obstacle.empty(), "unsupported", [&] { return node.obstacle; });
    add_if(!node.site.file.empty(), "site", [&] {
      const size_t file = files_.index(node.site.file, [&] { return Json(node.site.file); });
      return Json::array({file, node.site.line});
    });
    return Json::object(members);
  }

  const Bundle& bundle_;
  Reach reach_;
  TensorEntries entries_;
  std::map<const Procedure*, size_t> procedures_;
  Table<std::pair<const Class*, std::string>> types_;
  Table<const void*> shared_;
  Table<std::string> files_;
};

}  // namespace

void save_bundle(const Bundle& bundle, const std::string& path) {
  Writer writer(bundle);
  const Json program = writer.program();
  // A file past any of the reader's limits must not take the place of one that loads.
  read_bundle(program.text(), writer.tensors());
  files::AtomicFile file(path);
  files::write_safetensors(file, writer.tensors(),
                           {{std::string(format_key), std::string(format_version)},
                            {std::string(program_key), program.text()}});
  file.commit();
}

}  // namespace keyrail::script
