"""The Core ATen overloads, and their in-place and out= forms."""

import torch


def name_of(operator):
    return operator.overloadpacket.__name__


def overloads_of(name):
    packet = getattr(torch.ops.aten, name, None)
    found = [getattr(packet, overload) for overload in packet.overloads()] if packet else []
    return [operator for operator in found if torch._C._dispatch_has_kernel(operator.name())]


def inputs_of(operator, leaving_out=()):
    return [
        (argument.name, str(argument.type))
        for argument in operator._schema.arguments
        if not argument.is_out and argument.name not in leaving_out
    ]


def out_names(operator):
    return [argument.name for argument in operator._schema.arguments if argument.is_out]


# The out= form of a factory takes these from its target.
FACTORY_OPTIONS = ("dtype", "layout", "device", "pin_memory")


def out_form(operator):
    wanted = inputs_of(operator), inputs_of(operator, FACTORY_OPTIONS)
    forms = (form for form in overloads_of(name_of(operator)) if out_names(form))
    return next((form for form in forms if inputs_of(form) in wanted), None)


def inplace_form(operator):
    forms = overloads_of(name_of(operator) + "_")
    return next((form for form in forms if inputs_of(form) == inputs_of(operator)), None)


def find_core_overloads():
    names = {
        name.removeprefix("aten::").partition(".")[0]
        for name in torch._C._dispatch_get_all_op_names()
        if name.startswith("aten::") and "backward" not in name
    }
    operators = (operator for name in sorted(names) for operator in overloads_of(name))
    return [operator for operator in operators if torch.Tag.core in operator.tags]


# For each overload its in-place and its out= form, either of which may be None.
CORE = {
    operator: (inplace_form(operator), out_form(operator)) for operator in find_core_overloads()
}
CORE_AND_FORMS = {*CORE, *(form for forms in CORE.values() for form in forms if form)}
