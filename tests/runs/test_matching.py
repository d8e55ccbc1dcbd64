import random
from itertools import combinations, permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.matching import assign

READERS = [str, int, lambda cell: int(cell) % 2]


def holds(wanted, offered, readers, ordered, assignment):
    def rows(columns):
        found = list(zip(*map(map, readers, columns), strict=True))
        return found if ordered else sorted(found)

    try:
        return rows(wanted) == rows([offered[index] for index in assignment])
    except ValueError:
        return False


def shuffled(columns, seed=0):
    chance = random.Random(seed)
    rows = list(zip(*chance.sample(columns, len(columns)), strict=True))
    return list(zip(*chance.sample(rows, len(rows)), strict=True))


@settings(max_examples=400)
@given(st.data(), st.integers(1, 4), st.integers(0, 4), st.booleans())
def test_agrees_with_trying_every_order(data, width, height, ordered):
    column = st.lists(st.sampled_from(["0", "1", "01", "2"]), min_size=height, max_size=height)
    wanted = data.draw(st.lists(column, min_size=width, max_size=width))
    readers = data.draw(st.lists(st.sampled_from(READERS), min_size=width, max_size=width))
    rows = data.draw(st.permutations(range(height)))
    offered = [[cells[row] for row in rows] for cells in data.draw(st.permutations(wanted))]
    for cells in offered:
        if cells and data.draw(st.integers(0, 3)) == 0:
            cells[0] = data.draw(st.sampled_from(["0", "1", "01", "2", "x"]))
    found = assign(wanted, offered, readers, ordered=ordered)
    possible = any(holds(wanted, offered, readers, ordered, order) for order in permutations(range(width)))
    assert (found is not None) == possible
    assert found is None or (len(set(found)) == width and holds(wanted, offered, readers, ordered, found))


def graph(edges):
    """A column for each vertex and a row for each edge, so that every column looks like every other."""
    vertices = sorted({vertex for edge in edges for vertex in edge})
    return [[int(vertex in edge) for edge in edges] for vertex in vertices]


def rings(*sizes):
    return graph(
        [((ring, i), (ring, (i + 1) % size)) for ring, size in enumerate(sizes) for i in range(size)]
    )


def parity(bit):
    return list(zip(*(row for row in product([0, 1], repeat=11) if sum(row) % 2 == bit), strict=True))


@pytest.mark.parametrize(
    "columns",
    [
        [random.Random(seed).sample(range(200), 200) for seed in range(64)],
        [[1, 2, 3]] * 64,
        graph(list(combinations(range(64), 2))),
        rings(64),
        rings(10, 22, 32),
    ],
    ids=["permutations", "identical", "complete", "ring", "rings"],
)
def test_finds_the_order_of_64_look_alike_columns(columns):
    offered = shuffled(columns)
    assert holds(columns, offered, [int] * 64, False, assign(columns, offered, [int] * 64, ordered=False))


@pytest.mark.parametrize(("one", "other"), [(rings(24), rings(12, 12)), (parity(0), parity(1))])
def test_tells_apart_tables_whose_columns_all_look_alike(one, other):
    assert assign(one, shuffled(other), [int] * len(one), ordered=False) is None
