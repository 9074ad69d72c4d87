"""Seeded random programs over ints, floats, strings, lists and dicts.

They keep clear of what crashes TorchScript or never ends there, such as `x % 0` and
`s.count("")`, and of its mistakes: `sum` overflows past 32 bits, and `math.isnan` gives an int.
Their loops and values are bounded. They may raise.
"""

import random
import re

PROLOGUE = "import math\nfrom typing import Dict, List, Optional, Tuple\n"

VARIABLES = {
    "int": ["i", "j"],
    "float": ["x", "y"],
    "str": ["s", "t"],
    "bool": ["p"],
    "ints": ["ints", "more"],
    "strs": ["words"],
    "dict": ["table"],
}

LITERALS = {
    "int": ["0", "1", "2", "3", "7", "(-1)", "(-5)", "1000003", "4611686018427387904"],
    "float": ["0.1", "0.5", "1.0", "2.5", "(-1.5)", "(-3.0)", "1e-07", "123456.789", "1e20"],
    "str": ['""', '"a"', '"b"', '"ab"', '"Key rail"', '" a,b,,c "', '"x1"', '"42"', '"A\\tb\\nc"'],
    "bool": ["True", "False"],
    "ints": ["[1, 2, 3]", "[5]", "[3, -1, 3, 0]"],
    "strs": ['["b", "a"]', '["", "ab", "B"]'],
    "dict": ['{"a": 1, "b": 2}', '{"ab": -1}'],
}

# <KIND> is filled with an expression of that kind, and <a|b> with one of the words.
EXPRESSIONS = {
    "int": """
        (<int> <+|-|*|&|^> <int>); (<int> <//|%> <divisor>); (<int> <>>|<<> (<int> % 63));
        (-<int>); abs(<int>); <min|max>(<int>, <int>); len(<str>); len(<ints>); len(<dict>);
        int(<modest>); math.<floor|ceil>(<modest>); int(<bool>); sum([e % 999 for e in <ints>]);
        (<int> if <bool> else <int>); <ints>.count(<int>); <min|max>(<ints> + [<int>]);
        <str>.<find|rfind>(<str>); <str>.find(<str>, 0, <small>); <str>.count(<needle>);
        <dict>.get(<str>, <int>); divmod(<int>, <divisor>)[<0|1>]; math.gcd(<small>, <small>);
        (<ints> + [<int>])[<0|-1>]; ord((<str> + "z")[0]); hash(<int>); int(str(<int>))""",
    "float": """
        (<float> <+|-|*|/|//|%> <float>); (<float> <+|*|/|//|%> <int>); (<int> <-|/> <float>);
        (<int> / <int>); (-<float>); abs(<float>); round(<float>); float(<int>);
        <min|max>(<float>, <float>); (<float> ** (<int> % 4)); (<float> if <bool> else <float>);
        math.<sqrt|exp|log|sin|tanh|fabs|erf|log1p>(<float>); divmod(<float>, 0.75)[<0|1>];
        math.<fmod|atan2|copysign>(<float>, <float>); math.<degrees|radians>(<float>);
        sum([<float>, <float>])""",
    "str": """
        (<str> + <str>); str(<int>); str(<modest>); str(<bool>); str(<ints>); str(<dict>);
        <str>.<upper|lower|title|capitalize|swapcase|strip|lstrip|rstrip|expandtabs>();
        <str>.<strip|lstrip|rstrip>(<needle>); <str>[<small>:]; <str>[<small>:<small>:<step>];
        <str>.replace(<needle>, <str>); <str>.replace(<needle>, <str>, <0|1|2>); <str>.join(<strs>);
        <str>.<center|ljust|rjust>(<small> + 6, "*"); <str>.zfill(<small>); <hex|bin|oct>(<small>);
        "{}:{}".format(<int>, <modest>); ("%d %s %f" % (<int>, <str>, <modest>));
        <str>.<partition|rpartition>(<needle>)[<0|1|2>]; chr(97 + <int> % 26);
        (<str> if <bool> else <str>)""",
    "bool": """
        (<int> <order> <int>); (<float> <order> <float>); (<int> <order> <float>);
        (<str> <order> <str>); (<ints> <==|!=> <ints>); (<bool> <and|or|==> <bool>); (not <bool>);
        (<int> in <ints>); (<str> in <dict>); (<str> in <strs>); (<str> in <str>); bool(<int>);
        <str>.<startswith|endswith>(<str>); math.isfinite(<float>); any(<ints>);
        <str>.<isalpha|isdigit|isalnum|isspace|islower|isupper|istitle>();
        (<dict>.get(<str>) is None); <any|all>([<bool>, <bool>])""",
    "ints": """
        (<ints> + <ints>); <ints>[<small>:<small>]; <ints>[::<step>]; [<int>, <int>];
        sorted(<ints>); (<ints> * (<int> % 3)); <ints>.copy(); list(<dict>.values());
        [e * <small> for e in <ints>]; [len(w) for w in <strs>];
        list(range(<small>, <small>, <step>))""",
    "strs": """
        <str>.<split|splitlines>(); <str>.<split|rsplit>(<needle>); <str>.split(<needle>, <0|1|2>);
        [<str>, <str>]; sorted(<strs>); list(<str>); list(<dict>.keys()); (<strs> + <strs>)""",
    "dict": "{<str>: <int>, <str>: <int>}; <dict>.copy(); {w: len(w) for w in <strs>}",
}

SHORTHANDS = {
    "small": ["(<int> % 9 - 4)", "1", "2", "-1"],
    "divisor": ["(<int> % 9 + 1)", "(-2 - <int> % 5)"],
    "step": ["1", "2", "-1", "-2"],
    "modest": ["(float(<int> % 1000 - 500) / 7.0)", "(float(<int> % 64) / 8.0)"],
    "needle": ['"a"', '","', '" "', '"ab"'],
    "order": ["<", "<=", ">", ">=", "==", "!="],
}

STATEMENTS = """
    <i|j> = <int>; <i|j> <+=|-=|*=> <int>; <x|y> = <float>; <x|y> <+=|*=|/=> <float>; p = <bool>;
    <s|t> = <str>[:24]; <ints|more> = <ints>[:12]; words = <strs>[:6]; table = <dict>; more = ints;
    i, j = j, <int>; s, t = t, s; ints.append(<int>); more.insert(<small>, <int>);
    ints.extend(<ints>[:3]); more += [<int>]; ints.<sort|reverse>(); words.sort(reverse=<bool>);
    words.append(<str>[:8]); table[<str>[:8]] = <int>; j = table.pop(<str>, <int>);
    i = table.setdefault(<str>[:8], <int>); table.update({<str>[:8]: <int>})"""

RISKY_STATEMENTS = """
    j = ints[<small>]; more[<small>] = <int>; i = ints.pop(); del more[<small>]; i = table[<str>];
    ints.remove(<small>); j = <int> // <small>; assert <bool>, "no" """

RESULT = "return i, j, x, y, s, t, p, ints, more, words, table"
SIGNATURE = (
    "(i: int, x: float, s: str) -> "
    "Tuple[int, int, float, float, str, str, bool, List[int], List[int], List[str], Dict[str, int]]"
)
START = (
    'j, y, t, p = 3, 0.25, "ab", True; ints = [i, 2, 1]; more = [4]; words = [s, "b"];'
    'table = {"a": i}'
)
HOLE = re.compile(r"<(\w+|>>\|<<|[^\s<>|]+(?:\|[^\s<>|]+)+)>")


def pieces(listing):
    return [piece.strip() for piece in listing.split(";")]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0

    def fill(self, template, depth=2):
        def hole(match):
            kind = match[1]
            if "|" in kind:
                return self.random.choice(kind.split("|"))
            if kind in SHORTHANDS:
                return self.fill(self.random.choice(SHORTHANDS[kind]), depth)
            if depth > 0 and self.random.random() < 0.7:
                return self.fill(self.random.choice(pieces(EXPRESSIONS[kind])), depth - 1)
            return self.random.choice((LITERALS if self.random.random() < 0.3 else VARIABLES)[kind])

        return HOLE.sub(hole, template)

    def block(self, depth, in_loop, first=(), may_exit=False):
        lines = list(first)
        for _ in range(self.random.randint(1, 3 if depth < 3 else 9)):
            lines += self.statement(depth, in_loop)
        if may_exit and self.random.random() < 0.35:
            lines.append(self.random.choice(["break", "continue"] * 3 * in_loop + [RESULT]))
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop):
        chance = self.random.random()
        if depth == 0 or chance < 0.62:
            listing = RISKY_STATEMENTS if self.random.random() < 0.04 else STATEMENTS
            return [self.fill(self.random.choice(pieces(listing)))]
        if chance < 0.82:
            return self.branch(depth - 1, in_loop)
        return self.loop(depth - 1)

    def branch(self, depth, in_loop):
        if self.random.random() < 0.15:
            name = self.new_name()
            return [
                self.fill(f"{name} = table.get(<str>)"),
                f"if {name} is not None:",
                *self.block(depth, in_loop, [f"j += {name}"], may_exit=True),
            ]
        lines = [self.fill("if <bool>:"), *self.block(depth, in_loop, may_exit=True)]
        for head in ("elif <bool>:", "else:"):
            if self.random.random() < 0.4:
                lines += [self.fill(head), *self.block(depth, in_loop)]
        return lines

    def loop(self, depth):
        a, b = self.new_name(), self.new_name()
        *head, first = self.random.choice(
            [
                [f"for {a} in range(<int> % 5):", f"j += {a}"],
                [f"for {a} in range(<small>, <small>, <step>):", f"i -= {a}"],
                [f"for {a} in <ints>[:4]:", f"j ^= {a}"],
                [f"for {a} in <str>[:3]:", f"t = {a} + t[:8]"],
                [f"for {a}, {b} in enumerate(<strs>[:3]):", f"i += {a} * len({b})"],
                [f"for {a}, {b} in zip(<ints>[:4], <strs>[:4]):", f"table[{b}[:8]] = {a}"],
                [f"for {a}, {b} in list(<dict>.items())[:3]:", f"j += {b} - len({a})"],
                [f"{a} = 0", f"while {a} < 4 and <bool>:", f"{a} += 1"],
            ]
        )
        return [*map(self.fill, head), *self.block(depth, True, [first])]

    def new_name(self):
        self.names += 1
        return f"v{self.names}"


def program(name, seed):
    """The source of a function of an int, a float and a string."""
    body = Writer(seed).block(3, False, pieces(START))
    return "\n".join([f"def {name}{SIGNATURE}:", *body, "    " + RESULT, ""])
