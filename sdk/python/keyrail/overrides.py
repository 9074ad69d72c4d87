"""The override protocol, for functions of your own and for tools that list what it covers."""

from ._C import has_override, has_override_unary, has_override_variadic
from ._overrides import handle_override, overridable_functions

__all__ = [
    "handle_override",
    "has_override",
    "has_override_unary",
    "has_override_variadic",
    "overridable_functions",
]
