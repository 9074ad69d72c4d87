"""Indexing and assignment. The expected values are NumPy's."""

import numpy as np
import pytest

import keyrail

ARRAY = np.arange(24).reshape(2, 3, 4)
S = np.s_
INDICES = [
    1,
    -1,
    (),
    ...,
    None,
    True,
    S[1:],
    S[:, ::2],
    S[:, 5:9],
    S[..., -3:-1],
    S[0, None, 1],
    S[np.int64(1), :, np.array(2)],
    [1, 0, 1],
    S[:, [0, 2]],
    S[[0, 1], :, [3, 0]],
    S[:, [[0], [2]], [1, -1]],
    S[:, []],
    ARRAY % 5 == 0,
    S[:, np.array([True, False, True])],
    S[ARRAY[..., 0] > 4, 1:],
    S[..., None, [1, 2]],
]


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_reading_gives_what_numpy_gives(index):
    found = keyrail.tensor(ARRAY)[index]
    assert (found.shape, found.tolist()) == (ARRAY[index].shape, ARRAY[index].tolist())


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_assigning_does_what_numpy_does(index):
    for value in (-1, -ARRAY[index]):
        ours, theirs = keyrail.tensor(ARRAY), ARRAY.copy()
        ours[index] = value if isinstance(value, int) else keyrail.tensor(value)
        theirs[index] = value
        assert ours.tolist() == theirs.tolist()


def test_a_basic_index_is_a_view_and_an_advanced_one_a_copy():
    x = keyrail.zeros(2, 2)
    x[0, 1:].fill_(1)
    x[[1]].fill_(2)
    assert x.tolist() == [[0, 1], [0, 0]]


def test_iteration_goes_over_the_first_dimension():
    x = keyrail.tensor(ARRAY)
    assert [row.tolist() for row in x] == ARRAY.tolist()
    assert 23 in x
    assert 24 not in x
