"""Today's ABI and operators against those of each release, and that a break would be seen."""

import os
from pathlib import Path

import c_abi
import pytest
import record
from schemas import changed_operators

BUILD = Path(os.environ["KEYRAIL_TEST_BUILD"])
RELEASES = sorted(record.FROZEN.glob("[0-9]*.[0-9]*"))
FIRST = record.FROZEN / "1.0"
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def lines_of(file):
    return file.read_text().splitlines()


def breaks(release, include, scratch):
    headers = c_abi.Headers(include, scratch)
    before = dict(line.split() for line in lines_of(release / "constants.txt"))
    now = headers.constants()
    may_grow = record.version_in(now) != release.name
    added = [] if may_grow else [f"{name} is new" for name in now.keys() - before.keys()]
    types = (release / "types.abi").read_text()
    return [
        *added,
        *c_abi.lost_words(release / "include", include),
        *c_abi.changed_constants(before, now),
        *c_abi.changed_types(types, headers.types(), scratch, may_grow=may_grow),
    ]


@each_release
def test_the_headers_keep_all_that_a_release_had(release, tmp_path):
    found = breaks(release, record.copy_headers(tmp_path / "include"), tmp_path)
    assert not found, "\n".join([*found, "An addition needs a higher KR_ABI_MINOR."])


@each_release
def test_the_frozen_headers_are_those_of_the_baseline(release, tmp_path):
    assert not breaks(release, release / "include", tmp_path)


@each_release
def test_the_libraries_keep_their_names_and_symbols(release):
    assert set(lines_of(release / "symbols.txt")) <= set(record.symbols_in(BUILD))


@each_release
def test_the_operators_keep_their_schemas_and_the_primitives_stay(release):
    assert not changed_operators(lines_of(release / "operators.txt"), record.operators_in(BUILD))


def breaks_after(tmp_path, *edits):
    include = tmp_path / "include"
    for file in (FIRST / "include").rglob("*.h"):
        copy = include / file.relative_to(FIRST / "include")
        copy.parent.mkdir(parents=True, exist_ok=True)
        text = file.read_text().replace("static_assert(", "static_assert(1 || ")
        for old, new in edits:
            text = text.replace(old, new)
        copy.write_text(text)
    return "\n".join(breaks(FIRST, include, tmp_path))


NEXT_VERSION = ("KR_ABI_MINOR 0", "KR_ABI_MINOR 1")
LONGER_TABLE = ("} kr_backend;", "  void (*trim)(void* state);\n} kr_backend;")
NEW_KIND = ("KR_ERROR_DEVICE = 10", "KR_ERROR_LATER = 11, KR_ERROR_DEVICE = 10")
NEW_DTYPE = ("KR_BFLOAT16 = 15", "KR_BFLOAT16 = 15, KR_FLOAT8 = 23")


def test_a_later_version_may_add(tmp_path):
    function = ("KR_EXPORT const kr_api*", "KR_EXPORT void kr_new(void);\nKR_EXPORT const kr_api*")
    assert not breaks_after(tmp_path, NEXT_VERSION, LONGER_TABLE, NEW_KIND, NEW_DTYPE, function)


@pytest.mark.parametrize(("edit", "seen"), [(LONGER_TABLE, "trim"), (NEW_KIND, "KR_ERROR_LATER")])
def test_the_same_version_may_not_add(tmp_path, edit, seen):
    assert seen in breaks_after(tmp_path, edit)


@pytest.mark.parametrize(
    ("edit", "seen"),
    [
        (("  uint32_t device_count;", "  void* more;\n  uint32_t device_count;"), "device_count"),
        (("void* handle, uint64_t nbytes);", "void* handle, uint32_t nbytes);"), "free"),
        (("numel", "elements"), "numel"),
        (("} kr_option;", "  void* more;\n} kr_option;"), "kr_option"),
        (("kr_model_cancel(kr_model* model)", "kr_model_cancel(void)"), "kr_model_cancel"),
        (("kr_model_cancel(", "kr_model_stop("), "kr_model_cancel"),
        (("  int (*is_open)(kr_mode_scope scope);", ""), "is_open"),
        (("KR_BFLOAT16 = 15", "KR_BFLOAT16 = 14"), "KR_BFLOAT16 was 15"),
        (('_EXTENSION "bind"', '_EXTENSION "binding"'), "KR_BIND_EXTENSION"),
        (("KR_ALL_DTYPES (", "KR_ALL_DTYPES (KR_DTYPE_BIT(23) | "), "KR_ALL_DTYPES was"),
        (("#define KR_HAS(", "#define KR_HOLDS("), "KR_HAS"),
        (("int64_t first, int64_t then", "int64_t then, int64_t first"), "dlpack.h has lost"),
    ],
)
def test_a_break_is_seen_even_beside_an_addition(tmp_path, edit, seen):
    assert seen in breaks_after(tmp_path, NEXT_VERSION, LONGER_TABLE, edit)


def test_a_header_that_has_gone_is_seen(tmp_path):
    assert "keyrail/bind.h is gone" in c_abi.lost_words(FIRST / "include", tmp_path)


def test_padding_is_refused(tmp_path):
    with pytest.raises(RuntimeError, match="padding"):
        breaks_after(tmp_path, NEXT_VERSION, ("} kr_backend;", "  uint32_t more;\n} kr_backend;"))


POOL = "a::pool(Tensor self, int[2] size=[1, 1]) -> Tensor | shape_rule primitive"


@pytest.mark.parametrize(
    ("now", "seen"),
    [
        ([POOL.replace("])", "], *, bool ceil=False)"), "a::new() -> () |"], None),
        ([], "is gone"),
        ([POOL.replace("[1, 1]", "[1, 2]")], "another schema"),
        ([POOL.replace("-> Tensor", "-> (Tensor, Tensor)")], "another schema"),
        ([POOL.replace("])", "], *, bool ceil)")], "no default"),
        ([POOL.replace(" shape_rule", "")], "shape_rule"),
        ([POOL.replace(" primitive", "")], "primitive"),
        ([POOL, "a::new() -> () | primitive"], "new primitive"),
    ],
)
def test_an_operator_may_only_gain_arguments_with_defaults(now, seen):
    found = changed_operators([POOL], now)
    assert [seen in text for text in found] == ([True] if seen else [])
