from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scouting.notation.dates import dates
from scouting.notation.numerals import in_digits
from scouting.notation.quantities import quantities

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
)
SMALL = [*SMALL.split(), "seventeen", "eighteen", "nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def in_english(n):
    for size, word in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if n >= size:
            rest = n % size
            joint = " and " if rest < 100 else " "
            return f"{in_english(n // size)} {word}" + (joint + in_english(rest) if rest else "")
    return SMALL[n] if n < 20 else TENS[n // 10 - 2] + (f"-{SMALL[n % 10]}" if n % 10 else "")


def in_chinese(n):
    for size, word in ((10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
        if n >= size:
            rest = n % size
            return (
                in_chinese(n // size) + word + ("零" * (rest < size // 10) + in_chinese(rest) if rest else "")
            )
    return "零一二三四五六七八九"[n]


def read(text):
    return [(found.value, found.unit and found.unit.name) for found in quantities(text)]


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("it cost £1.75 million.", "1750000", "gbp"),
        ("a fee of $240k", "240000", "usd"),
        ("€3.5m was lent", "3500000", "eur"),
        ("a mast of 35 m", "35", "metres"),
        ("weighs 12,5 kg", "12.5", "kg"),
        ("1.234.567,5 euros", "1234567.5", "eur"),
        ("raised $1.2B", "1200000000", "usd"),
        ("2,340 thousand", "2340000", None),
        ("a 14-day trial", "14", "days"),
        ("fell to -3.5%", "-3.5", "percent"),
        ("12.5 per cent", "12.5", "percent"),
        ("Two thirds of them", "2/3", "ratio"),
        ("half a million dollars", "500000", "usd"),
        ("for half an hour", "0.5", "hours"),
        ("three and a half acres", "3.5", "acres"),
        ("lasted a week and a half", "1.5", "weeks"),
        ("is a mile long", "1", "miles"),
        ("a hundred and six", "106", None),
        ("four point two five", "4.25", None),
        ("a dozen", "12", None),
        ("收入3.2亿元", "320000000", "yuan"),
        ("产量12万吨", "120000", "tonnes"),
        ("重5千克", "5", "kg"),
        ("百分之七点五", "7.5", "percent"),
        ("三百五", "350", None),
        ("为期两年半", "2.5", "years"),
        ("１２３", "123", None),
    ],
)
def test_a_quantity_has_its_value_and_unit(text, value, unit):
    assert read(text) == [(Fraction(value), unit)]


@pytest.mark.parametrize(
    "text", ["K-204 and B7", "the 3rd of the 1990s", "at 10:45", "twice a week", "someone often", "第三章"]
)
def test_what_is_no_quantity(text):
    assert read(text) == []


def test_a_range_has_no_negative_end():
    assert read("10-12 kg") == [(10, None), (12, "kg")]


@given(st.integers(0, 10**9 - 1))
def test_numbers_in_english_words(n):
    assert read(f"We counted {in_english(n)}.") == [(n, None)]


@given(st.integers(2, 10**8 - 1))
def test_numbers_in_chinese_words(n):
    assert read(f"共{in_chinese(n)}元") == [(n, "yuan")]


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from(["{:f}", "{:,f}"]))
def test_numbers_in_digits(number, form):
    assert read(f"It weighs {form.format(number)} kg.") == [(Fraction(number), "kg")]


@given(
    st.lists(
        st.sampled_from([*"019,.-% $万十点半负ſİK", "a ", "half", " and ", "million", "ſix", "year"])
    ).map("".join)
)
def test_any_text_gives_spans_of_itself(text):
    assert all(text[found.start : found.end] == found.text for found in quantities(text))


@given(
    st.dates().filter(lambda day: day.year > 999),
    st.sampled_from(["%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%Y年%m月%d日"]),
)
def test_dates(day, form):
    assert [found for _, found in dates(f"on {day.strftime(form)}.")] == [day]


def test_doubtful_and_impossible_dates_are_not_read():
    assert list(dates("03/04/2020 or February 30, 2021")) == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("one million two hundred thousand dollars", [(1_200_000, "usd")]),
        ("1亿2000万元", [(120_000_000, "yuan")]),
        ("一亿二千万", [(120_000_000, None)]),
        ("two years and six months", [(30, "months")]),
        ("3 hours 20 minutes", [(200, "minutes")]),
        ("5 million, 300 of them new", [(5_000_000, None), (300, None)]),
        ("two thousand and three thousand", [(2000, None), (3000, None)]),
    ],
)
def test_a_figure_in_several_parts(text, found):
    assert read(text) == found


@pytest.mark.parametrize(
    ("question", "plain"),
    [
        ("销售额超过1.5万元的订单", "销售额超过15000元的订单"),
        ("三星在二〇二四年三月五日之后卖了两亿三千万台", "三星在2024-03-05之后卖了230000000台"),
        ("张三买了十二个，一共多少", "张三买了12个，一共多少"),
        ("利润率高于百分之二十五，收入2万5", "利润率高于25%，收入25000"),
        ("《三十岁》和万达在四川", "《三十岁》和万达在四川"),
        ("金额在3到5万，或三至五万，或5000到2万", "金额在30000到50000，或30000至50000，或5000到20000"),
        ("重量超过5千克，距离三千米，共两千零五个", "重量超过5千克，距离3千米，共2005个"),
        ("七八月份，一二线城市，五六十岁，两点五十分", "七八月份，一二线城市，五六十岁，两点五十分"),
        ("数十万的三分之一", "数十万的三分之一"),
        ("二〇二四年增长三点二五万", "2024年增长32500"),
        ("Which two sold 1.5 million?", "Which two sold 1.5 million?"),
    ],
)
def test_a_chinese_questions_numbers_are_put_in_digits(question, plain):
    assert in_digits(question) == plain


def test_a_stored_value_keeps_its_numerals():
    assert in_digits("三号仓库有两百箱", ["三号仓库"]) == "三号仓库有200箱"


@given(st.text("一二两三十百千万亿点负分之年月日05.,元个 “”", max_size=20))
def test_any_run_of_numerals_can_be_put_in_digits(text):
    assert in_digits(f"“{text.replace('”', '')}”后") == f"“{text.replace('”', '')}”后"
    assert in_digits(f"甲{text}乙")[:: max(len(in_digits(f"甲{text}乙")) - 1, 1)] == "甲乙"
