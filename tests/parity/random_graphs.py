"""Writes random modules as source text, with views, in-place writes and patterns that get fused."""

import random

import torch

PRELUDE = """import math
import torch
import torch.nn.functional as F
"""

# {x}, {y} and {z} are tensors, of which y and z have the sizes of x. {v} broadcasts to x. {d} and
# {e} are dimensions of x, {n} is a number, and W(...) stands for a new weight of those sizes.
POINTWISE = [
    *(f"torch.{name}({{x}})" for name in ("relu", "tanh", "sigmoid", "sin", "neg", "abs")),
    *(f"F.{name}({{x}})" for name in ("gelu", "silu", "elu", "relu6", "hardswish", "leaky_relu")),
    *("{x} + {y}", "{x} - {v}", "{v} * {x}", "{x} * {n}", "{n} - {x}", "{x} + {n}", "{x} ** 2"),
    *("{x} / ({y}.abs() + 1)", "torch.maximum({x}, {v})", "torch.add({x}, {y}, alpha={n})"),
    *("{x}.clamp(min=-1.0).clamp(max={n})", "{x} * torch.sigmoid({x})", "{x} * W({last})"),
    *("{x} + W({last})", "{x} + torch.zeros_like({x})", "{x} * F.relu6({x} + 3) / 6"),
    "0.5 * {x} * (1 + torch.tanh(math.sqrt(2 / math.pi) * ({x} + 0.044715 * {x} ** 3)))",
]
VIEWS = [
    *("{x}.transpose({d}, {e})", "{x}.unsqueeze({d})", "{x}.squeeze({d})", "{x}.flatten({d})"),
    *("{x}.view({x}.size(0), -1)", "{x}.reshape({last}, -1)", "{x}.select({d}, 0)", "{x}[..., 1:]"),
    *("{x}[..., ::2]", "{x}.chunk(2, {d})[1]", "{x}.detach()", "{x}.contiguous()", "{x}.clone()"),
    *("{x}.float()", "F.dropout({x}, 0.5, False)", "{v}.expand_as({x})", "{x}.view_as({y})"),
    *("{x}.contiguous(memory_format=torch.channels_last)", "{x}.as_strided([2, 2], [1, 2])"),
    *("{x}.unbind({d})[-1]", "{x}.double().float()", "{x}.movedim({d}, -1)", "{x}.flip({d})"),
]
WRITES = [
    *("{x}.relu_()", "{x}.tanh_()", "{x}.add_({v})", "{x}.mul_({n})", "{x}.sub_({y})"),
    *("{x}.copy_({v})", "{x}.select({d}, 0).fill_({n})", "{x}[..., :1].mul_(-1)", "{x}.zero_()"),
    *("F.hardswish({x}, inplace=True)", "{x}.clamp_(-1.0, 1.0)", "{x}.view(-1).add_(1)"),
    *("{x}.reshape(-1).neg_()", "{x}.contiguous().mul_(0.5)"),
    *("{x}.masked_fill_(torch.arange({last}) % 2 == 0, {n})", "{x}.transpose({d}, {e}).tril_()"),
    # A write between calls that would otherwise be merged or fused.
    *("({x}.clone(), {x}.add_(1))[0].sin()", "({x}.cos(), {x}.add_(1))[0] * {x}.cos()"),
    *("({x} @ W({last}, 3), {x}.neg_())[0].relu()", "{x}.cos() - {x}.cos()[..., :1].neg_()"),
]
CONSTANTS = [
    *("torch.ones({sizes})", "torch.zeros_like({x})", "W({sizes}).exp()", "W({sizes}).clone()"),
    *("torch.arange({last}).float().sin()", "torch.full([{sizes}], {n}).tril()"),
]
NORMALIZED = "F.batch_norm({}, W({{c}}), W({{c}}).abs() + 0.5, W({{c}}), W({{c}}))"
CONVOLVED = "F.conv2d({x}, W({c}, {c}, 3, 3), W({c}), padding=1)"
SCORES = "{x} @ {y}.transpose(-2, -1)"
LAYERS = [
    *("F.linear({x}, W({last}, {last}), W({last}))", "{x} @ W({last}, 3)", CONVOLVED),
    *("F.linear({x}, W({last}, {last})) + {y}", "torch.relu({x} @ W({last}, {last}).t() + {v})"),
    *(NORMALIZED.format("{x}"), NORMALIZED.format(CONVOLVED) + ".add_({y}).relu_()"),
    "F.conv2d(F.pad({x}, [1, 1, 1, 1]), W({c}, 1, 3, 3), groups={c})",
    *("F.conv1d({x}, W(4, {c}, 2), stride=2)", "F.max_pool2d({x}, 2)", "F.pad({x}, [0, 1])"),
    *(
        "{x} * F.adaptive_avg_pool2d({x}[:, :, 1:], 1)",
        "torch.cat([{x}, {y}], {d})",
        "{x}.softmax({d})",
    ),
    *("{x}.mean({d}, keepdim=True)", "F.layer_norm({x}, [{last}], eps=0.1) * W({last})"),
    "{x} * torch.rsqrt({x}.pow(2).mean(-1, keepdim=True) + 0.1)",
    "({x} - {x}.mean(-1, True)) / torch.sqrt({x}.var(-1, False, True) + 0.1) + W({last})",
    f"({SCORES} * 0.3).softmax(-1) @ {{z}}",
    f"({SCORES}).masked_fill(torch.ones({{rows}}, {{rows}}).triu(1) > 0, -1e9).softmax(-1) @ {{z}}",
    f"({SCORES} / 2 + {{y}}[..., :1].transpose(-2, -1)).softmax(-1) @ {{z}}",
    "F.scaled_dot_product_attention({x}, {y}, {z})",
]
KINDS = [POINTWISE, VIEWS, WRITES, CONSTANTS, LAYERS]
SHARES = [5, 4, 4, 1, 5]
INPUT_SIZES = [(2, 3, 4, 4), (1, 4, 3, 5), (2, 4, 6), (3, 4)]
LARGEST = 30


class Program:
    """`source` defines `Module`, whose `forward` takes `inputs()`. It is run as it is written."""

    def __init__(self, seed, length):
        self._random = random.Random(seed)
        self._sizes = self._random.choice(INPUT_SIZES)
        self._weights = {"state": self._sizes}
        self._lines = []
        self._names = ["a", "b", "self.state"]
        self._tensors = self._run([])
        while len(self._lines) < length:
            self._try_to_add(self._random.choice(self._random.choices(KINDS, SHARES)[0]))
        made = self._names[3:]
        results = [made[-1], *self._random.sample(made[:-1], 2)]
        # Most tensors are used, so that they are not dead, but are not outputs, so they may change.
        used = self._random.sample(made, length // 3)
        results.append(" + ".join(f"{name}.sin().mean()" for name in used))
        self.source = self._text(self._lines, results)

    def inputs(self, run=0):
        generator = torch.Generator().manual_seed(run)
        return tuple(torch.randn(self._sizes, generator=generator) for _ in range(2))

    def _text(self, lines, results):
        buffers = (
            f"self.register_buffer({name!r}, torch.randn({list(sizes)}, generator=generator) / 2)"
            for name, sizes in self._weights.items()
        )
        start = ["super().__init__()", "generator = torch.Generator().manual_seed(9)", *buffers]
        methods = {
            "__init__(self)": start,
            "forward(self, a, b)": [*lines, "return " + ", ".join(results)],
        }
        body = (
            f"    def {head}:\n" + "".join(f"        {line}\n" for line in block)
            for head, block in methods.items()
        )
        return f"{PRELUDE}class Module(torch.nn.Module):\n{''.join(body)}"

    def _run(self, lines):
        names = [*self._names[:3], *(line.partition(" ")[0] for line in lines)]
        scope = {}
        exec(self._text(lines, names), scope)
        return dict(zip(names, scope["Module"]()(*self.inputs()), strict=True))

    def _pick(self, suits=lambda tensor: True):
        """Recent ones are likelier, so that chains form."""
        names = [name for name in self._names if suits(self._tensors[name])]
        return self._random.choices(names, [1.6**age for age in range(len(names))])[0]

    def _fill(self, template):
        x = self._pick(lambda tensor: tensor.dim() > 0)
        sizes = self._tensors[x].shape
        y, z = (self._pick(lambda tensor: tensor.shape == sizes) for _ in range(2))
        v = self._pick(lambda tensor: broadcasts(tensor.shape, sizes))
        d, e = (self._random.randrange(len(sizes)) for _ in range(2))
        text = template.format(
            **{"x": x, "y": y, "z": z, "v": v, "d": d, "e": e},
            n=self._random.choice([0.0, 1.0, 0.5, -1.5]),
            sizes=", ".join(map(str, sizes)),
            last=sizes[-1],
            rows=sizes[-2:][0],
            c=sizes[:2][-1],
        )
        while "W(" in text:
            before, _, rest = text.partition("W(")
            listed, _, after = rest.partition(")")
            name = f"w{len(self._weights)}"
            self._weights[name] = tuple(map(int, listed.split(",")))
            text = f"{before}self.{name}{after}"
        return text

    def _try_to_add(self, template):
        weights = dict(self._weights)
        name = f"t{len(self._lines)}"
        line = f"{name} = {self._fill(template)}"
        try:
            tensors = self._run([*self._lines, line])
        except (RuntimeError, IndexError, ValueError):
            tensors = None
        if tensors and all(map(is_tame, tensors.values())) and not self._overlaps(template, line):
            self._lines.append(line)
            self._names.append(name)
            self._tensors = tensors
        else:
            self._weights = weights

    def _overlaps(self, template, line):
        """Whether it writes to memory that it also reads, or to one element twice."""
        if template not in WRITES:
            return False
        words = (
            line.replace("self.state", "state").translate(str.maketrans("().,[", "     ")).split()
        )
        names = [word.replace("state", "self.state") for word in words[1:]]
        target, *others = (self._tensors[name] for name in names if name in self._tensors)
        places = torch.arange(target.untyped_storage().nbytes()).as_strided(
            target.shape, target.stride()
        )
        storage = target.untyped_storage().data_ptr()
        return places.unique().numel() < target.numel() or any(
            other is not target and other.untyped_storage().data_ptr() == storage
            for other in others
        )


def broadcasts(sizes, target):
    pairs = zip(reversed(sizes), reversed(target), strict=False)
    return len(sizes) <= len(target) and all(size in (1, wanted) for size, wanted in pairs)


def is_tame(tensor):
    return 0 < tensor.numel() < 2000 and tensor.dim() < 6 and bool(tensor.abs().max() < LARGEST)
