import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.notebook import findings
from harness.notebook.notebook import Cell

CELLS = [
    Cell("", True, "2024-03-15  0.2371\n2024-04  -1250400.5  7"),
    Cell("print('Hare lost 87 parcels'); print(x)", True, "Hare lost 87 parcels\nDove 41"),
]


@pytest.mark.parametrize(
    ("text", "unfounded"),
    [
        ("The rate was 23.7% in 2024-03, or 0.24.", []),
        ("It fell by 1.25 million, to -1,250,400.5, in 2024.", []),
        ("退货率为23.7%，损失125万。", []),
        ("Dove had 41 returns in Q1 (cell 9).", []),
        ("The rate was 25% in 2024-05.", ["2024-05", "25%"]),
        ("Dove had -41, or 3 more.", ["-41", "3"]),
        ("It lost 1,250,000, or $1.3 mn, on 15 March 2024.", []),
        ("It cost USD987, up 700%, at .97 of the best.", ["987", "700%", ".97"]),
        ("Hare lost 87 parcels.", ["87"]),
        ("退货率为99%。", ["99%"]),
    ],
)
def test_each_number_must_round_from_an_output(text, unfounded):
    (found,) = findings.read(text, CELLS)
    assert found.unfounded == unfounded


def test_a_list_is_read_without_its_numbering_and_each_item_names_its_cell():
    found = findings.read("## Findings\nHere they are:\n1. Dove had\n   41.\n2. **24%** came back.", CELLS)
    assert [(each.text, each.cells) for each in found] == [
        ("Dove had 41.", CELLS[1:]),
        ("24% came back.", CELLS[:1]),
    ]


@given(st.text("0123456789,.-−e% km万a\n", max_size=30))
def test_any_text_can_be_checked(text):
    assert all(not each.cells for each in findings.read(text, [Cell("", True, "no figure")]))
    assert set(findings.checked(text, [Cell("", True, text)]).unfounded) <= set(
        findings.checked(text, []).unfounded
    )
