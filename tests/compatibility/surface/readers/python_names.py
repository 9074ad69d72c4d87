"""Every name in the Python package that has no underscore in front, however it came there."""

import ast
import enum
import importlib
import inspect
import sys
from pathlib import Path

# Only Keyrail makes these, so their constructors are no promise.
NOT_CONSTRUCTED = {
    *("Method", "Model", "ScriptFunction", "ScriptModule", "Mode", "FunctionMode", "DispatchMode"),
    *("FallbackInfo", "PluginInfo", "dtype", "layout", "memory_format"),
}
UNDERSCORED_BUT_PUBLIC = {"_make_wrapper_subclass", "__version__"}
# Methods that are Python's means to other ends, and differ between its versions.
MACHINERY = {
    *("__init__", "__new__", "__init_subclass__", "__getattr__", "__setattr__", "__dir__"),
    *("__repr__", "__reduce__", "__getnewargs__", "__replace__", "__annotate_func__"),
}


def _package(build):
    sys.path.insert(0, str(build / "python"))
    return importlib.import_module("keyrail")


def _public_modules(package):
    root = Path(package.__file__).parent
    for file in sorted(root.glob("**/*.py")):
        parts = file.relative_to(root.parent).with_suffix("").parts
        parts = parts[:-1] if parts[-1] == "__init__" else parts
        if not any(part.startswith("_") for part in parts):
            yield importlib.import_module(".".join(parts))


def _is_public(name):
    return not name.startswith("_") or name in UNDERSCORED_BUT_PUBLIC


def _is_ours(cls):
    return cls.__module__.partition(".")[0] == "keyrail"


def _is_operator(member):
    return type(member).__module__ == "keyrail._C"


def _parameters(function, is_bound=False):
    listed = list(inspect.signature(function).parameters.values())[is_bound:]
    bare = [each.replace(annotation=each.empty) for each in listed]
    return str(inspect.Signature(bare))[1:-1].replace(", ", " ").split()


def _members_of(cls, base):
    """Its own, and those of the private classes between it and its public base."""
    members = {}
    for owner in reversed(cls.__mro__):
        if _is_ours(owner) and owner not in base.__mro__:
            members |= dict.fromkeys(inspect.get_annotations(owner)) | vars(owner)
    return members


def _class_entries(name, cls, names_of):
    bases = [each for each in cls.__mro__[1:] if each in names_of or not _is_ours(each)]
    is_error = issubclass(cls, BaseException)
    words = [f"is={each.__name__}" for each in (cls.__bases__ if is_error else bases[:1])]
    if cls.__name__ in NOT_CONSTRUCTED and not _is_ours(bases[0]):
        words = []
    members = _members_of(cls, bases[0])
    if cls.__name__ in ("finfo", "iinfo"):
        package = sys.modules["keyrail"]
        members |= vars(cls(package.float32 if cls is package.finfo else package.int8))
    for key, member in members.items():
        function = getattr(member, "__func__", member)
        if key.startswith("__") and key not in MACHINERY and callable(function):
            words.append(key)
        elif _is_public(key) and inspect.isfunction(function):
            yield f"{name}.{key}()", _parameters(function, not isinstance(member, staticmethod))
        elif _is_public(key) and not _is_operator(member):
            words.append(key)
    yield name, sorted(set(words) - {"is=object"})
    constructor = members.get("__new__") or members.get("__init__")
    constructor = getattr(constructor, "__func__", constructor)
    is_constructed = cls.__name__ not in NOT_CONSTRUCTED and not issubclass(cls, enum.Enum)
    if is_constructed and inspect.isfunction(constructor):
        yield f"{name}()", _parameters(constructor, is_bound=True)


def _compile_options(package):
    """Read as text, since that module imports PyTorch."""
    source = (Path(package.__file__).parent / "_torch_backend/_options.py").read_text()
    options = next(node for node in ast.parse(source).body if getattr(node, "name", 0) == "Options")
    return sorted(field.target.id for field in options.body)


def written_by_hand(build):
    """The modules and classes with their other members, and the functions with their parameters.
    Those that are made from operators are in python-operators.txt.
    """
    package = _package(build)
    entries, names_of = {"torch.compile options": _compile_options(package)}, {}
    for module in list(_public_modules(package)):
        words = entries[module.__name__] = []
        for key, member in sorted(vars(module).items()):
            name = f"{module.__name__}.{key}"
            if not _is_public(key) or _is_operator(member) or module is package.ops:
                continue
            if inspect.isfunction(member):
                entries[f"{name}()"] = _parameters(member)
            elif inspect.isclass(member) and _is_ours(member):
                words += [key] if names_of.setdefault(member, name) != name else []
            elif isinstance(member, package.dtype) and repr(member) != name:
                words.append(f"{key}={member}")
            else:
                words.append(key)
    for cls, name in names_of.items():
        entries.update(_class_entries(name, cls, names_of))
    return entries


def made_from_operators(build):
    """The functions and methods that take an operator's arguments, and so have its promise."""
    package = _package(build)
    holders = [module for module in _public_modules(package) if module is not package.ops]
    entries = {}
    for holder in (*holders, package.Tensor):
        public = (name for name in dir(holder) if _is_public(name))
        if names := [name for name in public if _is_operator(getattr(holder, name))]:
            entries[holder.__name__] = names
    return entries
