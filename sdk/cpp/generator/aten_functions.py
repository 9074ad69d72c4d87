"""Spells a declared operator, with the forms that are derived from it, as C++ functions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from aten_declarations import Argument, Declaration, DeclarationError

PARAMETER_TYPES = {
    "Tensor": "const Tensor&",
    "Tensor?": "const Tensor&",
    "Tensor[]": "TensorList",
    "Tensor?[]": "TensorList",
    "Scalar": "Scalar",
    "int": "int64_t",
    "int[]": "IntList",
    "int[]?": "IntOrList",
    "float": "double",
    "float[]": "FloatList",
    "bool": "bool",
    "str": "std::string_view",
    "ScalarType": "DType",
    "Device": "Device",
    "MemoryFormat": "MemoryFormat",
}
RESULT_TYPES = {
    "Tensor": "Tensor",
    "Tensor[]": "std::vector<Tensor>",
    "Scalar": "Scalar",
    "int": "int64_t",
    "int[]": "std::vector<int64_t>",
    "float": "double",
    "bool": "bool",
    "SymBool": "bool",
    "ScalarType": "DType",
}
# Optional arguments that mean nothing here. The functions pass None for them.
OMITTED = ("layout", "pin_memory", "generator")
# A factory's out= form takes these from the tensor to write.
FACTORY_OPTIONS = ("dtype", "layout", "device", "pin_memory")
# A function named `std` would be ambiguous with the namespace after `using namespace keyrail`.
RENAMED = {"std": "stddev"}


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    default: str | None = None


@dataclass(frozen=True)
class Function:
    name: str
    operator: str
    result: str
    parameters: list[Parameter]
    # Expressions for the operator's arguments, in the schema's order.
    values: list[str]

    def prototype(self) -> str:
        """Only the parameters after the last required one keep their defaults."""
        spelled: list[str] = []
        trailing = True
        for parameter in reversed(self.parameters):
            trailing = trailing and parameter.default is not None
            default = f" = {parameter.default}" if trailing else ""
            spelled.insert(0, f"{parameter.type} {parameter.name}{default}")
        return f"{self.result} {self.name}({', '.join(spelled)});"

    def definition(self) -> str:
        parameters = ", ".join(f"{each.type} {each.name}" for each in self.parameters)
        return (
            f"{self.result} {self.name}({parameters}) {{\n"
            f'  static constinit detail::LazyOperator op("aten::{self.operator}");\n'
            f"  return op.call<{self.result}>({{{', '.join(self.values)}}});\n"
            "}\n"
        )


def is_omitted(argument: Argument) -> bool:
    return argument.name in OMITTED and argument.type.endswith("?")


def parameter_type(schema_type: str) -> str:
    plain = schema_type.replace("SymInt", "int")
    if re.fullmatch(r"int\[\d+\]\??", plain):
        return "IntOrList"
    if plain in PARAMETER_TYPES:
        return PARAMETER_TYPES[plain]
    if plain.endswith("?"):
        return f"std::optional<{parameter_type(plain[:-1])}>"
    raise DeclarationError(f"the schema type {schema_type} has no C++ type")


def default_value(argument: Argument, cpp_type: str) -> str | None:
    default = argument.default
    if default == "None":
        return "{}" if argument.type.startswith("Tensor") else "std::nullopt"
    if default in ("True", "False"):
        return default.lower()
    if default is not None and default.startswith("["):
        return f"{{{default[1:-1]}}}"
    for enum in ("MemoryFormat", "DType"):
        if default is not None and enum in cpp_type:
            return f"{enum}{{{default}}}"
    return default


def parameters_of(declaration: Declaration) -> list[Parameter]:
    tensors = [each for each in declaration.arguments if each.type in ("Tensor", "Tensor?")]
    # A lone operand has to be a tensor. That also settles `pow(x, 2)` among its overloads.
    takes_numbers = "pointwise" in declaration.modifiers and len(tensors) > 1
    parameters = []
    for argument in declaration.arguments:
        if not is_omitted(argument):
            is_operand = takes_numbers and argument in tensors
            cpp_type = "Operand" if is_operand else parameter_type(argument.type)
            parameters.append(Parameter(cpp_type, argument.name, default_value(argument, cpp_type)))
    return parameters


def result_type(declaration: Declaration) -> str:
    types = [RESULT_TYPES[each.type.replace("SymInt", "int")] for each in declaration.results]
    if len(types) > 1:
        return f"std::tuple<{', '.join(types)}>"
    return types[0] if types else "void"


def functions_of(declaration: Declaration) -> Iterator[Function]:
    name = declaration.name
    result = result_type(declaration)
    parameters = parameters_of(declaration)
    values = ["{}" if is_omitted(each) else f"box({each.name})" for each in declaration.arguments]
    yield Function(RENAMED.get(name, name), declaration.full_name, result, parameters, values)

    if (given := declaration.modifiers.get("with_inplace")) is not None:
        operator = given[0] if given else declaration.full_name.replace(name, f"{name}_", 1)
        yield Function(f"{name}_", operator, result, parameters, values)

    if "with_copy" in declaration.modifiers:
        operator = declaration.full_name.replace(name, f"{name}_copy", 1)
        yield Function(f"{name}_copy", operator, result, parameters, values)

    if (given := declaration.modifiers.get("with_out")) is not None:
        outs = given[1:] or [each.name or "out" for each in declaration.results]
        if any(each.name == "pin_memory" for each in declaration.arguments):
            parameters = [each for each in parameters if each.name not in FACTORY_OPTIONS]
            arguments = zip(declaration.arguments, values, strict=True)
            values = [value for each, value in arguments if each.name not in FACTORY_OPTIONS]
        yield Function(
            f"{name}_out",
            f"{name}.{given[0]}",
            result,
            [Parameter("const Tensor&", out) for out in outs] + parameters,
            values + [f"box({out})" for out in outs],
        )


def all_functions(declarations: list[Declaration]) -> list[Function]:
    pointwise = {
        each.full_name: each.name for each in declarations if "pointwise" in each.modifiers
    }

    def has_function(declaration: Declaration) -> bool:
        # The function of `add.Tensor` takes numbers too, so `add.Scalar` needs none.
        is_covered = pointwise.get(declaration.alias_of or "") == declaration.name
        is_reserved_name = declaration.name.startswith("__")
        return not (is_covered or is_reserved_name or "without_function" in declaration.modifiers)

    ordered = sorted(
        filter(has_function, declarations), key=lambda each: (each.name, each.overload)
    )
    return [function for declaration in ordered for function in functions_of(declaration)]
