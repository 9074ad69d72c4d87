"""Describes a folder of C headers, and says how it breaks with an earlier description."""

import difflib
import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

# -Wpadded: a field that was added in a struct's padding would not change its struct_size.
COMPILE = ("gcc", "-std=c11", "-pedantic-errors", "-Werror=padded")


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def without_comments(text):
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


class Headers:
    def __init__(self, folder: Path, scratch: Path):
        self.folder = folder
        self.scratch = scratch
        files = sorted(folder.rglob("*.h"))
        self.includes = "".join(f"#include <{file.relative_to(folder)}>\n" for file in files)
        self.code = without_comments("".join(map(Path.read_text, files)))

    def build(self, body, *flags):
        (self.scratch / "probe.c").write_text(self.includes + body)
        made = self.scratch / "probe"
        output_of(*COMPILE, f"-I{self.folder}", *flags, self.scratch / "probe.c", "-o", made)
        return made

    def constants(self):
        """The value of each enumerator, and of each macro that is a number or a string."""
        macros = dict(re.findall(r"#define (KR_\w+) +([-(\dU\"])", self.code))
        names = {*macros, *re.findall(r"\b(KR_\w+) =", self.code)} - {"KR_ONLY_THREAD"}
        lines = [
            f'puts("{name} " {name});'
            if macros.get(name) == '"'
            else f'printf("{name} %lld\\n", (long long)({name}));'
            for name in sorted(names)
        ]
        program = self.build("#include <stdio.h>\nint main(void) {\n" + "\n".join(lines) + "\n}\n")
        return dict(line.split() for line in output_of(program).splitlines())

    def types(self):
        """What abidw sees in a library that has a variable for every type and function.

        Our own libraries would show it little, since plugins reach nearly all through tables.
        """
        names = sorted(set(re.findall(r"\bkr_\w+", self.code)) - {"kr_plugin_entry"})
        tags = set(re.findall(r"struct (kr_\w+_handle)\b", self.code))
        body = "".join(f"__typeof__({name})* of_{name};\n" for name in names if name not in tags)
        library = self.build(body, "-g", "-shared", "-fPIC")
        unwanted = ("corpus-path", "comp-dir-path", "show-locs", "architecture", "elf-needed")
        text = output_of("abidw", "--short-locs", *(f"--no-{it}" for it in unwanted), library)
        return text.replace(f"{self.scratch}/", "")


def changed_constants(before, now):
    """KR_ALL_DTYPES and its like count too: if one grew, a rebuild would claim the new member."""
    return [
        f"{name} was {value}, and is {now.get(name, 'gone')}"
        for name, value in before.items()
        if name != "KR_ABI_MINOR" and now.get(name) != value
    ]


def lost_words(before: Path, now: Path):
    """Each header keeps its names, in their order. This sees what leaves no trace in a binary: a
    macro or a header that has gone, a declaration that has moved, two parameters that are swapped.
    """

    def words_in(file):
        return re.findall(r"\b[A-Za-z_]\w*", without_comments(file.read_text()))

    found = []
    for file in sorted(before.rglob("*.h")):
        name = file.relative_to(before)
        if not (now / name).exists():
            found.append(f"{name} is gone")
            continue
        old, new = words_in(file), words_in(now / name)
        rest = iter(new)
        if not all(word in rest for word in old):
            lost = [line[1:] for line in difflib.unified_diff(old, new, n=0) if line[0] == "-"][1:]
            found.append(f"{name} has lost or moved: {' '.join(lost)}")
    return found


def without_growth(now, before):
    """Cuts each sized struct to the fields that it had."""

    def sized(corpus):
        for struct in corpus.iter("class-decl"):
            first = struct.find("data-member/var-decl")
            if first is not None and first.get("name") == "struct_size":
                yield struct

    corpus = ET.fromstring(now)
    counts = {it.get("name"): len(it.findall("data-member")) for it in sized(ET.fromstring(before))}
    for struct in list(sized(corpus)):
        fields = struct.findall("data-member")
        added = fields[counts.get(struct.get("name"), len(fields)) :]
        if added:
            struct.set("size-in-bits", added[0].get("layout-offset-in-bits"))
        for field in added:
            struct.remove(field)
    return ET.tostring(corpus, encoding="unicode")


def changed_types(before, now, scratch: Path, *, may_grow):
    """abidiff's report, or nothing. It also counts a renamed field, which breaks a rebuild."""
    (scratch / "before.abi").write_text(before)
    (scratch / "now.abi").write_text(without_growth(now, before) if may_grow else now)
    command = ["abidiff", "--harmless", "--no-default-suppression"]
    command += ["--no-added-syms"] if may_grow else []
    command += [scratch / "before.abi", scratch / "now.abi"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return [done.stdout + done.stderr] if done.returncode != 0 else []


def symbols(libraries):
    """ "SONAME SYMBOL@@VERSION" for each public symbol."""
    found = []
    for library in libraries:
        soname = re.search(r"SONAME +(\S+)", output_of("objdump", "-p", library))[1]
        names = re.findall(r" T (kr_\S+)", output_of("nm", "-D", "--defined-only", library))
        found += [f"{soname} {name}" for name in names if "PRIVATE" not in name]
    return sorted(found)
