"""Turns a graph of ATen operators with no writes into calls of Keyrail's, with transfers between.

A node's value may be wanted on two sides: on the Keyrail device, and in PyTorch, which has the
inputs, gets the outputs and runs what Keyrail lacks. A call is made on one side, and its result is
moved if the other wants it. A view is never moved. It is made again from its base on the side that
wants it, so that outputs share memory and have strides as they would without Keyrail.
"""

import operator
import warnings
from collections.abc import Callable
from enum import Enum
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node
from torch.fx.node import map_aggregate
from torch.utils._pytree import tree_leaves

from .._model import FALLBACKS
from . import _transfers, _weights
from ._operators import CONSTANTS, counterpart, is_random
from ._options import Options


class Side(Enum):
    KEYRAIL = 0
    TORCH = 1


def _tensors_of(*nodes: Node) -> list[torch.Tensor]:
    """The examples that PyTorch traced with."""
    examples = tree_leaves([node.meta.get("val") for node in nodes])
    return [each for each in examples if isinstance(each, torch.Tensor)]


def _is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.args[0])
    return isinstance(node.target, torch._ops.OpOverload) and node.target.is_view


def _obstacle(node: Node) -> str | None:
    """Why Keyrail cannot make the call."""
    if node.target is operator.getitem:
        return _obstacle(node.args[0])
    if counterpart(node.target) is None:
        return "Keyrail has no such operator"
    for tensor in _tensors_of(node, *node.all_input_nodes):
        for trait in (tensor.dtype, tensor.layout):
            if trait not in CONSTANTS:
                return f"Keyrail has no {trait}"
    if any(isinstance(each, complex) for each in tree_leaves((node.args, node.kwargs))):
        return "Keyrail has no complex scalars"
    return None


class _Lowering:
    def __init__(self, module: GraphModule, options: Options) -> None:
        self.graph = Graph()
        self._module = module
        self._options = options
        self._values: dict[tuple[Node, Side], Node] = {}
        self._weights: set[Node] = set()

    def add_input(self, node: Node, is_weight: bool) -> None:
        self._values[node, Side.TORCH] = self.graph.placeholder(node.name)
        if is_weight:
            self._weights.add(node)

    def add_attribute(self, node: Node) -> None:
        value = operator.attrgetter(node.target)(self._module)
        self._values[node, Side.TORCH] = self._emit(lambda: value)
        self._weights.add(node)

    def add_call(self, node: Node) -> None:
        if not _is_view(node) or _obstacle(node):
            self._call(node, self._side_for(node))

    def add_outputs(self, node: Node) -> None:
        self.graph.output(self._arguments(node.args[0], Side.TORCH))

    def _side_for(self, node: Node) -> Side:
        inputs = node.all_input_nodes
        # Python's arithmetic on sizes, and random numbers, which follow torch.manual_seed.
        if not _tensors_of(node, *inputs) or is_random(node.target):
            return Side.TORCH
        # Neither is worth a transfer.
        if node.target in (operator.getitem, torch.ops.aten.sym_size.int):
            base = inputs[0]
            while _is_view(base) and (base, Side.TORCH) not in self._values:
                base = base.args[0]
            return Side.TORCH if (base, Side.TORCH) in self._values else Side.KEYRAIL
        obstacle = _obstacle(node)
        if obstacle is None:
            return Side.KEYRAIL
        if self._options.fallback == FALLBACKS["error"]:
            raise NotImplementedError(
                f"{node.target} cannot run on {self._options.device}: {obstacle}; "
                "options={'fallback': 'allow'} lets PyTorch run it"
            )
        if self._options.fallback == FALLBACKS["warn"]:
            warnings.warn(f"{node.target} runs in PyTorch: {obstacle}", stacklevel=1)
        return Side.TORCH

    def _emit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Node:
        return self.graph.create_node("call_function", function, args, kwargs, name="value")

    def _call(self, node: Node, side: Side) -> None:
        function = node.target
        if side is Side.KEYRAIL and function is not operator.getitem:
            function = counterpart(function)
        args, kwargs = self._arguments((node.args, node.kwargs), side)
        self._values[node, side] = self._emit(function, *args, **kwargs)

    def _arguments(self, arguments: Any, side: Side) -> Any:
        def convert(argument: Any) -> Any:
            if isinstance(argument, Node):
                return self._value(argument, side)
            if side is Side.TORCH:
                return argument
            if isinstance(argument, torch.device):
                return self._options.device
            return CONSTANTS.get(argument, argument)

        return map_aggregate(arguments, convert)

    def _value(self, node: Node, side: Side) -> Node:
        if (node, side) not in self._values:
            if _is_view(node) and not _obstacle(node):
                self._call(node, side)
            else:
                self._values[node, side] = self._move(node, side)
        return self._values[node, side]

    def _move(self, node: Node, side: Side) -> Node:
        source = self._values[node, Side.TORCH if side is Side.KEYRAIL else Side.KEYRAIL]
        example = node.meta.get("val")
        if not isinstance(example, torch.Tensor):
            return source
        if side is Side.TORCH:
            return self._emit(_transfers.fetch, source, _transfers.memory_order(example))
        if node in self._weights:
            return self._emit(_weights.placed, source, self._options)
        return self._emit(_transfers.send, source, self._options.device)


def lower(module: GraphModule, weights: set[int], options: Options) -> Graph:
    """`weights` are the places of the parameters and buffers among the inputs."""
    lowering = _Lowering(module, options)
    for place, node in enumerate(module.graph.nodes):
        for tensor in _tensors_of(node):
            if tensor.device.type != "cpu":
                raise ValueError(
                    f'backend="keyrail" takes tensors on the CPU, but one is on {tensor.device}; '
                    "choose Keyrail's device with options={'device': ...}"
                )
        if node.op == "placeholder":
            lowering.add_input(node, place in weights)
        elif node.op == "get_attr":
            lowering.add_attribute(node)
        elif node.op == "output":
            lowering.add_outputs(node)
        else:
            lowering.add_call(node)
    return lowering.graph
