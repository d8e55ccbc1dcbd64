"""A stored number as text, by what its number format says that it is."""

import datetime as dt
import re
from dataclasses import dataclass
from typing import Literal

EPOCH_1900 = dt.datetime(1899, 12, 30)
EPOCH_1904 = dt.datetime(1904, 1, 1)
_LAST_DAY = 2_950_000
_LONGEST_CLOCK_DAYS = 1_000
_FALSE_LEAP_DAY = 60
_PIECE = re.compile(r'"[^"]*"|\\.|[_*].|\[[^]]*]|general|.', re.IGNORECASE | re.DOTALL)
_BUILT_IN = {
    **dict.fromkeys([2, 4, 5, 6, 7, 8, 39, 40, 42, 43, 44], "0.00"),
    **dict.fromkeys([9, 10], "0%"),
    **dict.fromkeys([14, 15, 16, 17, 22, *range(27, 37), *range(50, 59), 71, 72, 73, 74, 77, 81], "d"),
    **dict.fromkeys([18, 19, 20, 21, 45, 47, 75, 76, 78, 80], "h"),
    **dict.fromkeys([46, 79], "[h]"),
}


@dataclass(frozen=True)
class Format:
    kind: Literal["plain", "decimal", "percent", "date", "clock", "duration", "code"] = "plain"
    pieces: tuple[str, ...] = ()
    """Of a code: "0" for each digit, and the quoted text between them."""

    @classmethod
    def of(cls, code: str) -> "Format":
        pieces = _PIECE.findall(code)
        pieces = pieces[: pieces.index(";")] if ";" in pieces else pieces
        signs = "".join(piece for piece in pieces if len(piece) == 1).lower()
        if any(re.fullmatch(r"\[(h+|m+|s+)]", piece.lower()) for piece in pieces):
            return cls("duration")
        if not set(signs).isdisjoint("ymdhs") and not re.search(r"[#?]|(?<![.,0])0", signs):
            is_clock = set(signs).isdisjoint("yd") and not set(signs).isdisjoint("hs")
            return cls("clock" if is_clock else "date")
        if "%" in signs:
            return cls("percent")
        if re.search(r"\.[0#]", signs) or re.search(r"[$€£¥₹](?!-)", code):
            return cls("decimal")
        if signs.count("0") > 1 and set(signs) <= set("0-/ ()+"):
            return cls("code", tuple(piece for piece in pieces if piece[0] not in "[_*"))
        return cls()

    @classmethod
    def built_in(cls, number: int) -> "Format":
        return cls.of(_BUILT_IN.get(number, ""))

    def show(self, value: float, epoch: dt.datetime) -> str:
        """Nothing is rounded. An amount keeps its point, so that dividing it leaves a fraction."""
        if self.kind in ("date", "clock", "duration") and abs(value) < _LAST_DAY:
            if self.kind == "clock" and 0 <= value < 1:
                return duration(value).zfill(8)
            is_span = self.kind == "clock" and value < _LONGEST_CLOCK_DAYS
            if self.kind == "duration" or is_span:
                return duration(value)
            return moment(value, epoch) if value >= 1 else plain(value) if value else ""
        if self.kind == "code" and value >= 0 and value.is_integer():
            return self._padded(plain(value))
        return repr(value) if self.kind in ("decimal", "percent") else plain(value)

    def _padded(self, digits: str) -> str:
        places = self.pieces.count("0")
        digits = digits.zfill(places)
        first = len(digits) - places + 1
        rest = iter([digits[:first], *digits[first:]])
        return "".join(next(rest) if p == "0" else p.strip('"').removeprefix("\\") for p in self.pieces)


def plain(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < 2**63 else repr(value)


def duration(days: float) -> str:
    seconds, thousandths = divmod(round(abs(days) * 86_400_000), 1000)
    fraction = f".{thousandths:03}" if thousandths else ""
    return f"{'-' if days < 0 else ''}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def moment(days: float, epoch: dt.datetime) -> str:
    if epoch == EPOCH_1900 and days < _FALSE_LEAP_DAY:  # Excel counts a 29 February 1900
        days += 1
    return str(epoch + dt.timedelta(milliseconds=round(days * 86_400_000))).removesuffix(" 00:00:00")
