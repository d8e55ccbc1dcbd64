import base64

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from harness.session.analysis import figures, style

SHOPS = pd.Series({"Ayr": 3, "$1 - $2^": 9})
MONTHS = pd.Series([5, 1, 8], index=pd.period_range("2024-01", periods=3, freq="M"))


@pytest.mark.parametrize(
    ("draw", "said"),
    [
        (SHOPS.plot.barh, "largest first: $1 - $2^: 9; Ayr: 3."),
        (lambda: plt.bar(SHOPS.index, SHOPS), "largest first: $1 - $2^: 9; Ayr: 3."),
        (SHOPS.plot.pie, "$1 - $2^: 75.0%; Ayr: 25.0%"),
        (MONTHS.plot, "from 5 at 2024-01 to 8 at 2024-03; lowest 1 at 2024-02"),
        (lambda: plt.plot(MONTHS.to_timestamp()), "highest 8 at 2024-03-01"),
        (
            lambda: plt.scatter([1, 2, 3], [6, 4, 2]),
            "3 points, x from 1 to 3 and y from 2 to 6, with a correlation of -1.00",
        ),
        (lambda: plt.hist([0, 1, 1, 4], bins=2), "0 to 2: 3; 2 to 4: 1"),
        (lambda: plt.imshow([[1, 7], [2, 3]]), "from 1 to 7, highest at 0 and 1"),
        (lambda: plt.plot([1, 2]), "It needs a title. Its axes need labels."),
    ],
)
def test_a_plot_is_described_from_its_data(draw, said):
    draw()
    (figure,) = figures.take()
    assert said in figure.description
    assert base64.b64decode(figure.png).startswith(b"\x89PNG")
    assert not plt.get_fignums()


def test_chinese_labels_render_or_the_missing_font_is_named():
    plt.title("销售额")
    assert figures.take()[0].warning == ("" if style.chinese_font() else style.NO_FONT)
    plt.rcParams["font.family"] = ["DejaVu Sans"]
    plt.title("销售额")
    assert "Noto Sans CJK" in figures.take()[0].warning
