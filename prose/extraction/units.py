"""Units of measure, and the ways they are written."""

from dataclasses import dataclass
from fractions import Fraction

from prose.text import stems


@dataclass(frozen=True)
class Unit:
    name: str
    dimension: str
    """Units convert within a dimension. Each currency is its own, and months are not a number of days."""
    size: Fraction


_TABLE = {
    "share": {
        "1/100": "percent,pct,per cent,percentage,%,％,百分数,百分比",
        "1/10000": "bps,basis points,basis point,bp,个基点,基点",
        "1": "ratio,fraction,proportion",
    },
    "mass": {
        "1/1000000": "mg,milligrams,milligram,毫克",
        "1/1000": "grams,gram,g,克",
        "1": "kg,kilograms,kilogram,kilos,kilo,公斤,千克",
        "1000": "tonnes,tonne,metric tons,tons,ton,t,吨",
        "0.45359237": "lb,lbs",
        "0.028349523125": "oz,ounces,ounce",
    },
    "length": {
        "1/1000": "mm,millimetres,millimeters,毫米",
        "1/100": "cm,centimetres,centimeters,厘米",
        "1": "metres,meters,metre,meter,m,米",
        "1000": "km,kilometres,kilometers,kilometre,kilometer,公里,千米",
        "0.0254": "inches,inch",
        "0.3048": "feet,foot,ft",
        "1609.344": "miles,mile",
    },
    "area": {
        "1": "m2,m²,sqm,square metres,square meters,平方米",
        "10000": "hectares,hectare,ha,公顷",
        "1000000": "km2,km²,square kilometres,square kilometers,平方公里",
        "4046.8564224": "acres,acre",
        "0.09290304": "sqft,square feet,sq ft",
        "2000/3": "mu,亩",
    },
    "volume": {
        "1/1000": "ml,millilitres,milliliters,毫升",
        "1": "litres,liters,litre,liter,l,升",
        "1000": "m3,m³,cubic metres,cubic meters,立方米",
    },
    "months": {"1": "months,month,个月", "12": "years,year,yrs,年", "120": "decades,decade"},
    "time": {
        "1": "seconds,secs,sec,秒",
        "60": "minutes,minute,mins,分钟",
        "3600": "hours,hour,hrs,h,小时",
        "86400": "days,day,天",
        "604800": "weeks,week,周",
        "1209600": "fortnights,fortnight",
    },
    "power": {"1": "watts", "1000": "kw,kilowatts,千瓦", "1000000": "mw,megawatts,兆瓦"},
    "energy": {"1": "kwh,kilowatt-hours,千瓦时", "1000": "mwh,megawatt-hours", "1000000": "gwh"},
    "dollars": {"1": "usd,dollars,dollar,$,us$,美元"},
    "euros": {"1": "eur,euros,euro,€,欧元"},
    "pounds": {"1": "gbp,pounds,pound,£,英镑"},
    "yuan": {"1": "yuan,cny,rmb,¥,￥,元"},
}
UNITS = {
    spelling: Unit(spellings.partition(",")[0], dimension, Fraction(size))
    for dimension, sizes in _TABLE.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split(",")
}
CURRENCIES = ("dollars", "euros", "pounds", "yuan")
SCALES = {
    **dict.fromkeys(("thousand", "thousands", "k", "千"), 10**3),
    **dict.fromkeys(("wan", "万"), 10**4),
    **dict.fromkeys(("million", "millions", "mn", "百万"), 10**6),
    "千万": 10**7,
    **dict.fromkeys(("yi", "亿"), 10**8),
    **dict.fromkeys(("billion", "billions", "bn"), 10**9),
    **dict.fromkeys(("trillion", "万亿"), 10**12),
}
UNIT_STEMS = stems(" ".join([*UNITS, *SCALES]))
RATE = r"(?!and/)[a-zµμ]{1,5}/[a-zµμ][a-z23²³]{0,4}(?![a-z])"
"""A unit such as mg/dL or km/h, which converts to no other."""


def unit_named(spelling: str) -> Unit | None:
    spelling = spelling.lower()
    return Unit(spelling, spelling, Fraction(1)) if "/" in spelling else UNITS.get(spelling)
