"""Holds docs/limits.md to the code: each number there is the one that the code applies."""

import re

import pytest
from command import ROOT, keyrail
from excesses import EXCESSES
from page import LIMITS, limit_of, row_of

MODEL = "sdk/model/src"
VALUE = "sdk/cpp/include/keyrail/value.hpp"

# The limits that no file is refused by, and where each is defined.
CONSTANTS = [
    ("Arguments of an operator", "core/include/keyrail/abi/call.h", "KR_MAX_ARGUMENTS"),
    ("Results of an operator", "core/include/keyrail/abi/call.h", "KR_MAX_RESULTS"),
    ("Handlers and decompositions", "core/src/dispatch/frame.hpp", "max_depth"),
    ("Handlers and decompositions", "sdk/python/src/overrides.cpp", "max_depth"),
    ("Nesting of an operator's argument from Python", "sdk/python/src/values.cpp", "max_nesting"),
    ("Nesting of a model's argument", "sdk/python/src/trees.hpp", "max_depth"),
    ("Nesting of a model's argument", f"{MODEL}/trees.hpp", "max_tree_depth"),
    ("Members of a view", f"{MODEL}/script/sugar/module_views.cpp", "max_members"),
    ("Inputs of `fused::pointwise`", "sdk/cpp/include/keyrail/fused.hpp", "max_inputs"),
    ("Steps of `fused::pointwise`", "sdk/cpp/include/keyrail/fused.hpp", "max_steps"),
    ("Nesting of a literal", "apps/keyrail/literal.cpp", "max_depth"),
    ("Nesting of modules", "sdk/python/keyrail/jit/_modules.py", "MAX_DEPTH"),
    ("Nesting of an attribute", "sdk/python/keyrail/jit/_annotations.py", "MAX_NESTING"),
    ("Forms that a prepared", f"{MODEL}/optimization/strict_method.cpp", "max_stages"),
    ("The fixed length of a list", "core/include/keyrail/abi/tensor.h", "KR_MAX_DIMS"),
    ("Bytes in one formula", f"{MODEL}/pt2/formulas.cpp", "max_length"),
    ("Nesting of a formula", f"{MODEL}/pt2/formulas.cpp", "max_depth"),
    ("Bytes in a node's file name", f"{MODEL}/pt2/sites.cpp", "max_path_length"),
    ("Bytes in the path of an attribute", f"{MODEL}/script/reach.cpp", "max_path_length"),
    ("The keys on the way", "core/src/loader/located_json.cpp", "max_place_bytes"),
    ("Operators in a trace", f"{MODEL}/optimization/tracer.cpp", "max_calls"),
    ("Loop rounds, calls and operators", f"{MODEL}/optimization/specialization.cpp", "max_steps"),
    ("Items in a traced script", f"{MODEL}/optimization/specialization.cpp", "max_state_items"),
    ("Elements computed", f"{MODEL}/optimization/tracer.cpp", "max_evaluated_elements"),
    ("Masks and tables", f"{MODEL}/optimization/passes/constants.cpp", "most_bytes_made"),
]

WIDTHS = [
    ("The length of a list or a string", VALUE, "size > UINT{}_MAX", 32),
    ("Backends, and tensor types", "core/src/registry/published.hpp", "UINT{}_MAX}} + 1", 16),
]


@pytest.mark.parametrize(
    ("row", "words", "build"), EXCESSES, ids=[build.__name__ for _, _, build in EXCESSES]
)
def test_input_past_a_limit_is_refused_by_that_limit(row, words, build, tmp_path):
    limit = limit_of(row)
    status, output = keyrail(build(limit), tmp_path)
    assert status in (1, 2), output[:1000]
    assert re.search(re.escape(words).replace(r"\{\}", rf"{limit}\b"), output), output[:1000]


@pytest.mark.parametrize(("row", "source", "name"), CONSTANTS)
def test_a_limit_is_the_constant_in_the_code(row, source, name):
    definition = re.search(
        rf"\b{name}(?: =)? (?:\w+\{{)?([\d']+)\}}?(?: << (\d+))?", (ROOT / source).read_text()
    )
    assert limit_of(row) == int(definition[1].replace("'", "")) << int(definition[2] or 0)


@pytest.mark.parametrize(("row", "source", "code", "bits"), WIDTHS)
def test_a_limit_is_the_most_that_its_field_holds(row, source, code, bits):
    assert code.format(bits) in (ROOT / source).read_text()
    assert limit_of(row) == 2**bits - 1


def test_every_row_of_the_page_is_checked():
    assert {row_of(entry[0]) for entry in (*EXCESSES, *CONSTANTS, *WIDTHS)} == set(LIMITS)
