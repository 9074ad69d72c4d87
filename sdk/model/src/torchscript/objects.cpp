#include "objects.hpp"

namespace keyrail::torchscript {
namespace {

using files::fail_pickle;
using files::PickleObject;
using files::PickleSize;
using script::Data;
using script::Datum;
using script::HostKind;
using script::HostObject;
using script::Type;
using script::TypeKind;
using Kind = PickleObject::Kind;

void check_depth(size_t depth) {
  if (depth > files::max_pickle_depth) {
    fail(ErrorKind::format, "the pickle nests deeper than the limit of ", files::max_pickle_depth);
  }
}

// A model sees its own device, whichever one it was saved on.
Value value_of(const PickleObject& leaf) {
  return leaf.kind == Kind::device ? Value(Device()) : leaf.value;
}

bool is_plain(const PickleObject& object) {
  return object.kind == Kind::leaf || object.kind == Kind::device;
}

// A container becomes the source of a display, so that the compiler works out its type. Its leaves
// become further constants, which keeps their text out of that source.
class ConstantReader {
 public:
  Constants read(const PickleObject& tuple) {
    const auto given = tuple.members(0);
    constants_.values.resize(given.size());
    for (size_t i = 0; i < given.size(); ++i) {
      HostObject constant = is_plain(*given[i]) ? leaf(*given[i]) : container(*given[i]);
      constants_.values[i] = std::move(constant);
    }
    return std::move(constants_);
  }

 private:
  static HostObject leaf(const PickleObject& object) {
    if (!is_plain(object)) {
      return {.kind = HostKind::opaque, .name = "an object that was frozen into the code"};
    }
    return {.kind = HostKind::constant, .value = value_of(object)};
  }

  HostObject container(const PickleObject& object) {
    std::string display;
    write(object, display, 0);
    constants_.displays.push_back(script::parse_expression("constants.pkl", std::move(display)));
    return {.kind = HostKind::expression,
            .handle = archive_scope,
            .tree = &constants_.displays.back().root()};
  }

  void write(const PickleObject& object, std::string& display, size_t depth) {
    check_depth(depth);
    size_.add(PickleSize::of(object.value));
    const std::string_view brackets = object.kind == Kind::tuple  ? "()"
                                      : object.kind == Kind::list ? "[]"
                                      : object.kind == Kind::dict ? "{}"
                                                                  : "";
    if (brackets.empty()) {
      display += text("CONSTANTS.c", constants_.values.size());
      constants_.values.push_back(leaf(object));
      return;
    }
    display += brackets.front();
    for (size_t i = 0; i < object.items.size(); ++i) {
      write(*object.items[i], display, depth + 1);
      display += object.kind == Kind::dict && i % 2 == 0 ? ':' : ',';
    }
    display += brackets.back();
  }

  Constants constants_;
  PickleSize size_;
};

class ObjectReader {
 public:
  ObjectReader(ArchiveHost& host, script::Compiler& compiler, script::Machine& machine,
               const model::Progress& progress)
      : host_(host), compiler_(compiler), machine_(machine), progress_(progress) {}

  /// `expected` only tells a named tuple from a plain one: the caller checks the result.
  Datum read(const PickleObject& object, const Type& expected, size_t depth) {
    check_depth(depth);
    if (const auto known = done_.find(&object); known != done_.end()) {
      size_.add(known->second.size);
      return known->second.datum;
    }
    const PickleSize before = size_;
    size_.add(PickleSize::of(object.value));
    Done done{build(object, expected, depth + 1), {.values = 1}};
    // Nothing hashes or checks again what is within an object.
    if (object.kind != Kind::instance) {
      done.size = {size_.values - before.values, size_.text - before.text};
    }
    return (done_[&object] = std::move(done)).datum;
  }

 private:
  struct Done {
    Datum datum;
    /// What each further mention counts for.
    PickleSize size;
  };

  // The alternative of a union that is of this kind, or Any.
  static Type narrowed(const Type& type, TypeKind kind) {
    for (const Type& candidate : type.is(TypeKind::either) ? type.parts() : std::span(&type, 1)) {
      if (candidate.is(kind)) {
        return candidate;
      }
    }
    return TypeKind::any;
  }

  static Type part_of(const Type& type, size_t index) {
    return index < type.parts().size() ? type.part(index) : TypeKind::any;
  }

  Datum build(const PickleObject& object, const Type& expected, size_t depth) {
    switch (object.kind) {
      case Kind::leaf:
      case Kind::device:
        return Datum::from(value_of(object).raw());
      case Kind::list:
        return Datum::new_list(items(object, narrowed(expected, TypeKind::list), depth));
      case Kind::tuple: {
        const Type type = narrowed(expected, TypeKind::tuple);
        const bool fits = type.parts().size() == object.items.size();
        return Datum::new_tuple(items(object, type, depth), fits ? type.definition() : nullptr);
      }
      case Kind::dict:
        return dict(object, narrowed(expected, TypeKind::dict), depth);
      case Kind::enum_member:
        return enum_member(object);
      case Kind::instance:
        return instance(object, depth);
      default:
        fail_pickle("an attribute is a class, a function or a bare storage");
    }
  }

  Data items(const PickleObject& object, const Type& type, size_t depth) {
    Data items;
    items.reserve(object.items.size());
    for (const PickleObject* item : object.items) {
      const size_t index = object.kind == Kind::list ? 0 : items.size();
      items.push_back(read(*item, part_of(type, index), depth));
    }
    return items;
  }

  Datum dict(const PickleObject& object, const Type& type, size_t depth) {
    Datum dict = Datum::new_dict();
    for (size_t i = 0; i < object.items.size(); i += 2) {
      const Datum key = read(*object.items[i], part_of(type, 0), depth);
      dict.dict().set(key, read(*object.items[i + 1], part_of(type, 1), depth));
    }
    return dict;
  }

  script::ClassPtr class_of(const PickleObject& object, TypeKind kind) {
    const auto name = object.value.as<std::string_view>();
    const Type type = compiler_.type(host_.find_class(name));
    if (!type.is(kind)) {
      fail_pickle(printable(name), " is not the kind of class that it is used as");
    }
    return type.definition();
  }

  Datum enum_member(const PickleObject& object) {
    const script::ClassPtr enumeration = class_of(object, TypeKind::enumeration);
    const Value& given = object.items[0]->value;
    const Datum value = Datum::from(given.raw());
    for (const script::Class::Member& member : enumeration->members) {
      if (member.value.kind() == given.kind() && equal(Datum::from(member.value.raw()), value)) {
        return Datum::new_object(enumeration, {member.name, value});
      }
    }
    fail_pickle(printable(enumeration->name), " has no member of the value ",
                describe(given.raw()));
  }

  Datum instance(const PickleObject& object, size_t depth) {
    const script::ClassPtr definition = class_of(object, TypeKind::object);
    if (object.items.empty()) {
      fail_pickle("an object of ", printable(definition->name), " has no state");
    }
    Datum instance = Datum::new_object(definition, {});
    const PickleObject& state = *object.items[0];
    if (const script::Procedure* restore = compiler_.method(definition, "__setstate__")) {
      if (restore->parameters.size() != 2) {
        fail(ErrorKind::format, printable(restore->name), " must take one argument");
      }
      const script::Parameter& parameter = restore->parameters[1];
      machine_.run(*restore,
                   {instance, checked(state, *definition, parameter.name, parameter.type, depth)},
                   progress_);
    } else {
      fill(instance.record(), state.expect(Kind::dict), depth);
    }
    return instance;
  }

  void fill(script::Record& record, const PickleObject& state, size_t depth) {
    const script::Class& definition = *record.definition;
    std::map<std::string_view, const PickleObject*> given;
    for (size_t i = 0; i < state.items.size(); i += 2) {
      size_.add(PickleSize::of(state.items[i]->value));
      given[state.items[i]->string()] = state.items[i + 1];
    }
    for (size_t i = 0; i < definition.fields.size(); ++i) {
      const script::Field& field = definition.fields[i];
      const auto found = given.find(field.name);
      if (found == given.end()) {
        fail_pickle(printable(definition.name), " lacks its attribute ", printable(field.name));
      }
      record.items[i] = checked(*found->second, definition, field.name, field.type, depth);
    }
  }

  Datum checked(const PickleObject& object, const script::Class& owner, std::string_view name,
                const Type& type, size_t depth) {
    Datum datum = read(object, type, depth);
    if (!is_instance(datum, type)) {
      fail_pickle(printable(text(owner.name, ".", name, " should be of type ", type,
                                 ", but is of type ", datum.kind_name())));
    }
    return datum;
  }

  ArchiveHost& host_;
  script::Compiler& compiler_;
  script::Machine& machine_;
  const model::Progress& progress_;
  /// What the pickle shares stays shared.
  std::unordered_map<const PickleObject*, Done> done_;
  PickleSize size_;
};

}  // namespace

Constants read_constants(const PickleObject& tuple) { return ConstantReader().read(tuple); }

Datum read_module(const PickleObject& root, ArchiveHost& host, script::Compiler& compiler,
                  script::Machine& machine, const model::Progress& progress) {
  if (root.kind != Kind::instance) {
    fail_pickle("it holds no module");
  }
  return ObjectReader(host, compiler, machine, progress).read(root, TypeKind::any, 0);
}

}  // namespace keyrail::torchscript
