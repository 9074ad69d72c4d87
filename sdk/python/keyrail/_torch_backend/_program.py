"""Runs a lowered graph."""

from typing import Any

from torch.fx import Graph, Node, map_arg

from .. import _C


class Program:
    """Makes a graph's calls in order, and drops each value after its last use."""

    # PyTorch then passes the inputs as one list.
    _boxed_call = True

    def __init__(self, graph: Graph, fallback: int) -> None:
        self._fallback = fallback
        self._inputs = [node for node in graph.nodes if node.op == "placeholder"]
        self._outputs = graph.output_node().args[0]
        last_users = {used: node for node in graph.nodes for used in node.all_input_nodes}
        self._calls = [
            (node, [used for used in node.all_input_nodes if last_users[used] is node])
            for node in graph.nodes
            if node.op == "call_function"
        ]

    def __call__(self, inputs: list[Any]) -> Any:
        values: dict[Node, Any] = dict(zip(self._inputs, inputs, strict=True))
        value_of = values.__getitem__
        outer = _C.swap_fallback(self._fallback)
        try:
            for node, finished in self._calls:
                args, kwargs = map_arg((node.args, node.kwargs), value_of)
                values[node] = node.target(*args, **kwargs)
                for each in finished:
                    del values[each]
        finally:
            _C.swap_fallback(outer)
        return map_arg(self._outputs, value_of)
