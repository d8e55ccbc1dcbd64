"""What a table's or a column's name says, in English or Chinese and in any casing style."""

import re
from dataclasses import dataclass
from functools import lru_cache

from scouting.notation.words import HAN, singular

Words = tuple[str, ...]


def lexicon(text: str) -> frozenset[str]:
    return frozenset(text.split())


ID = lexicon(
    "id uid uuid guid key code cd no nr num nbr number ref fk pk sk sku 编号 编码 代码 代号 序号 号 码"
)
TIME = lexicon(
    "date day week month quarter year yr period time timestamp dt ts 日期 时间 年份 年度 月份 季度 报告期"
)
AMOUNT = lexicon(
    "count cnt total sum amount amt qty quantity price cost avg average mean max min per of age score "
    "salary revenue balance 数量 金额 总数 人数 价格"
)
FILLER = lexicon("tbl tb t dim fact list data info master lookup lkp ref table 表 信息 基本 列表 资料 档案")
CHINESE_TERMS = sorted((term for term in ID | TIME | AMOUNT | FILLER if not term.isascii()), key=len)[::-1]
WORD = re.compile(
    rf"{'|'.join(CHINESE_TERMS)}|[{HAN}]|\d+|[A-Z]+s?(?![^\W\dA-Z_{HAN}])|[A-Z]?[^\W\dA-Z_{HAN}]+"
)
GLUED_ID = re.compile(r"([a-z]{3,})(id|key|code|no)")
NOT_GLUED = re.compile(r".*(valid|paid|grid|brid|liquid|fluid|rapid|humid|droid|[ia]no)|(tur|hoc|mon)key")
DURATION = re.compile(r"(day|week|month|year)s", re.IGNORECASE)


def words(text: str) -> Words:
    """Lower case and singular. Chinese comes a character at a time, apart from a few set terms."""
    return tuple(singular(word.lower()) for word in WORD.findall(text))


@dataclass(frozen=True)
class Name:
    words: Words
    stem: Words
    """The words less those that say "id": what an id column identifies."""
    is_id: bool
    is_time: bool
    is_amount: bool


@lru_cache(maxsize=8192)
def column_name(name: str) -> Name:
    parts = words(name)
    if parts and (glued := GLUED_ID.fullmatch(parts[-1])) and not NOT_GLUED.fullmatch(parts[-1]):
        parts = (*parts[:-1], singular(glued[1]), glued[2])
    stem = [word for word in parts if not word.isdigit()]
    counts = len(stem) > 1 and stem[0] in ("num", "number", "no", "n")
    is_id = bool(stem) and (stem[-1] in ID or (stem[0] in ID and not counts))
    is_amount = not is_id and (counts or not AMOUNT.isdisjoint(stem) or bool(DURATION.search(name)))
    is_time = not is_amount and (not TIME.isdisjoint(stem) or stem[-1:] == ["at"])
    return Name(parts, tuple(word for word in stem if word not in ID), is_id, is_time, is_amount)


@lru_cache(maxsize=8192)
def subject(table: str) -> Words:
    """What a table holds: `dim_customers` and `customer_list` both hold customer."""
    parts = words(table)
    return tuple(word for word in parts if word not in FILLER and word not in ID) or parts


def tails(parts: Words) -> list[str]:
    """The endings of a name, longest first, since the last word is the noun: homeport, port."""
    endings = ("".join(parts[start:]) for start in range(len(parts)))
    return [ending for ending in endings if len(ending) > 1 and not ending.isdigit()]
