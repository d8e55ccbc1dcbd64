"""How plots look, and a font for Chinese labels."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, scale, ticker
from matplotlib.axis import Axis

CHINESE_FONTS = re.compile(
    r"CJK|Source ?Han|Noto ?Sans ?SC|WenQuanYi|wqy|PingFang"
    r"|Hiragino Sans GB|Heiti|YaHei|msyh|SimHei|Droid ?Sans ?Fallback",
    re.IGNORECASE,
)
NO_FONT = (
    "Chinese labels show as boxes, since no font here has their characters; "
    "install Noto Sans CJK (fonts-noto-cjk on Debian), and run again."
)


class PlainLog(scale.LogScale):
    """The usual one writes its ticks as formulas, and those are switched off."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # matplotlib warns of a scale whose signature still has `axis`

    def set_default_locators_and_formatters(self, axis: Axis) -> None:
        super().set_default_locators_and_formatters(axis)
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))
        axis.set_minor_formatter(ticker.NullFormatter())


def use() -> None:
    font = chinese_font()
    scale.register_scale(PlainLog)
    mpl.rcParams.update(
        {
            "axes.axisbelow": True,
            "axes.formatter.limits": (-4, 7),
            "axes.formatter.useoffset": False,
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "date.converter": "concise",
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "figure.figsize": (8, 4),
            "font.family": ["DejaVu Sans", *([font[0]] if font else [])],
            "text.parse_math": False,  # "$1 - $1,000" is a label
        }
    )


@cache
def chinese_font() -> tuple[str, Path] | None:
    """Its name and file. Matplotlib's own list lacks a font that was installed after the list was made."""
    manager = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        if CHINESE_FONTS.search(Path(path).name):
            with suppress(OSError, RuntimeError):
                manager.addfont(path)
    fonts = [
        font for font in manager.ttflist if CHINESE_FONTS.search(font.name) and Path(font.fname).exists()
    ]
    best = min(fonts, key=lambda font: (font.weight != 400, "Serif" in font.name, font.name), default=None)
    return (best.name, Path(best.fname)) if best else None
