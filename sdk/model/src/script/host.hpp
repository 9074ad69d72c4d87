// What the compiler asks of whoever gives it code: an archive, or Python.
//
// Note [Host objects]
// The compiler never sees the host's own objects, only these plain descriptions. It asks for each
// when the code first names it, so nothing is described, parsed or compiled that does not run.
// A type is described as the object that an annotation evaluates to: the builtin "builtins.int",
// a class, a generic, the constant None, an expression, or a constant string that holds its text.
#pragma once

#include "program.hpp"
#include "syntax/parser.hpp"

#include <keyrail/value.hpp>

#include <optional>
#include <string>
#include <vector>

namespace keyrail::script {

/// The host's name for one of its objects. Equal handles share types and compiled code.
using HostHandle = uint64_t;

enum class HostKind : uint32_t {
  /// Anything else. `name` says what it is, as in "a Python set", for the error that its use gives.
  opaque,
  /// `value` is None, a bool, a number, a string, a dtype, a device or a tensor. An archive's
  /// `Final[T] = v` is an `expression`.
  constant,
  /// Of `items`. A list of constants is described as a tuple too.
  tuple,
  /// Known by its dotted `name` alone: "builtins.len", "math.sqrt", "typing.List", "torch.Tensor",
  /// "torch.relu", "torch._C._nn.linear", "torch.ops.aten.add".
  builtin,
  /// A Python module with the dotted `name`. What the compiler does not know under that name, it
  /// asks for with Host::member.
  name_space,
  /// `items[0]`, subscripted with the other items: `List[int]`.
  generic,
  /// See Host::function. Where the compiler knows the dotted `name`, such as
  /// "torch._jit_internal.is_scripting", it does not ask.
  function,
  /// Picks the function `items[0]` if a flag is false and `items[1]` if it is true. The flag is
  /// `items[2]`: its `key` is the parameter's name, its `handle` the position and its `value` the
  /// default.
  boolean_dispatch,
  /// A member of a class: `items` are its getter and, if it has one, its setter.
  property,
  /// A class, a module's concrete type, a named tuple, an enum or an interface: see Host::type.
  type,
  /// An exception class, with its qualified `name`.
  exception,
  /// The member `name` of the enum `items[0]`.
  enum_member,
  /// A constant or a type that is still source code: `tree`, with its names in the scope `handle`.
  /// The host keeps the tree alive. A constant may have its type in `items[0]`.
  expression,
};

struct HostObject {
  HostKind kind = HostKind::opaque;
  std::string name = {};
  HostHandle handle = 0;
  Value value = {};
  std::vector<HostObject> items = {};
  /// Its name in the list that holds it: a parameter's, a field's or an attribute's.
  std::string key = {};
  const Tree* tree = nullptr;
};

enum class FunctionMark : uint32_t {
  none,
  /// It is not compiled but called back, through Host::callback.
  ignored,
  /// It is not compiled, and a call raises an error.
  unused,
};

struct HostFunction {
  /// A `function` tree, and its owner. Decorators are passed over.
  ParsedSource source;
  const Tree* definition;
  /// For Host::global.
  HostHandle scope = 0;
  /// As a member of a class or a module, it takes no receiver: a static method, or a function kept
  /// in an attribute.
  bool is_static = false;
  /// Its first parameter is the class.
  bool is_class_method = false;
  FunctionMark mark = FunctionMark::none;
  /// By `key`. What is missing here is evaluated from the source. The result's key is "return".
  std::vector<HostObject> defaults = {};
  std::vector<HostObject> annotations = {};
  /// The functions that declare its overloads. Each gives a signature, and this gives the body.
  std::vector<HostObject> overloads = {};
  /// Whether torch.jit.save wrote it. Then it is known to be well typed, so a call that fits no
  /// overload needs one that Keyrail lacks.
  bool is_archived = false;
};

enum class HostTypeKind : uint32_t {
  /// With no `attributes`, it has those that its `__init__` assigns.
  plain,
  module,
  /// These four are modules whose members, in the order of `attributes`, can be iterated over. A
  /// Sequential is a module list that has a `forward`.
  module_list,
  module_dict,
  parameter_list,
  parameter_dict,
  /// Its fields are `attributes`.
  named_tuple,
  /// Its members are `constants`.
  enumeration,
  /// Its `methods` give only signatures.
  interface,
  module_interface,
};

struct HostType {
  HostTypeKind kind = HostTypeKind::plain;
  /// Qualified.
  std::string name;
  /// For the names in annotations that are given as text.
  HostHandle scope = 0;
  /// The type of each, by `key`, in the order of an object's slots. Submodules are among them.
  std::vector<HostObject> attributes = {};
  /// The attributes that are parameters, and those that are buffers.
  std::vector<std::string> parameters = {};
  std::vector<std::string> buffers = {};
  /// By `key`: an enum's members, or the defaults of a named tuple's fields. A module's constants
  /// come from Host::member.
  std::vector<HostObject> constants = {};
  /// An interface's functions, by `key`.
  std::vector<HostObject> methods = {};
  /// Functions, which take the module as their first argument.
  std::vector<HostObject> pre_hooks = {};
  std::vector<HostObject> hooks = {};
  /// For `isinstance` on a module: the qualified names of its class and that class's bases.
  std::vector<std::string> bases = {};
};

/// Any of these may throw an Error, which is reported at the place that asked.
class Host {
 public:
  virtual ~Host() = default;

  /// A free name in a function or an annotation. Without one, the compiler tries Python's built-ins
  /// and then the archive dialect's, such as `torch`, `ops` and `Tensor`. Any answer to the name
  /// "Tensor.svd" says that the host's own tensors have that method, which Keyrail's lack.
  virtual std::optional<HostObject> global(HostHandle scope, std::string_view name) = 0;
  /// Of a name space. Or, of a type, a method, a property, a constant, or an opaque object saying
  /// why an attribute was left out. For `super`, "pkg.Base.name" looks only past that base.
  virtual std::optional<HostObject> member(HostHandle owner, std::string_view name) = 0;
  virtual HostFunction function(HostHandle handle) = 0;
  virtual HostType type(HostHandle handle) = 0;

  /// Functions that are tried, in order, before the overloads of an operator such as "aten::div"
  /// in code of this scope. The first whose parameters fit is called in its place: this is how an
  /// old archive keeps its meaning.
  virtual std::vector<HostObject> replacements(HostHandle /*scope*/, std::string_view /*op*/) {
    return {};
  }
  /// For an ignored function. `signature` has no graph. A method's first argument is its object.
  virtual Callback callback(HostHandle /*function*/, const Procedure& signature) {
    fail(ErrorKind::unsupported, "this host cannot call ", signature.name, " back");
  }
};

}  // namespace keyrail::script
