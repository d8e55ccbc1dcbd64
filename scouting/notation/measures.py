"""The spellings of units and scales that are trusted in running text, where most short words are words."""

from dataclasses import replace

from scouting.notation.scales import scale_named
from scouting.notation.units import Unit, units_named

_SPELLINGS = {
    "percent": "percent,pct,per cent,percentage,%,％,百分数,百分比",
    "‱": "bps,basis points,basis point,bp,个基点,基点",
    "ratio": "ratio,fraction,proportion",
    "milligram": "mg,milligrams,milligram,毫克",
    "gram": "grams,gram,g,克",
    "kilogram": "kg,kilograms,kilogram,kilos,kilo,公斤,千克",
    "tonne": "tonnes,tonne,metric tons,tons,ton,t,吨",
    "jin": "jin,斤",
    "lb": "lb,lbs",
    "ounce": "oz,ounces,ounce",
    "millimeter": "mm,millimetres,millimeters,毫米",
    "centimeter": "cm,centimetres,centimeters,厘米",
    "meter": "metres,meters,metre,meter,m,米",
    "kilometer": "km,kilometres,kilometers,kilometre,kilometer,公里,千米",
    "inch": "inches,inch",
    "foot": "feet,foot,ft",
    "mile": "miles,mile",
    "m²": "m2,m²,sqm,square metres,square meters,平方米",
    "hectare": "hectares,hectare,ha,公顷",
    "km²": "km2,km²,square kilometres,square kilometers,平方公里",
    "acre": "acres,acre",
    "ft²": "sqft,square feet,sq ft",
    "mu": "mu,亩",
    "milliliter": "ml,millilitres,milliliters,毫升",
    "liter": "litres,liters,litre,liter,l,升",
    "megalitre": "megalitres,megaliters,megalitre,megaliter",
    "m³": "m3,m³,cubic metres,cubic meters,立方米",
    "month": "months,month,个月",
    "year": "years,year,yrs,年",
    "decade": "decades,decade",
    "second": "seconds,secs,sec,秒",
    "minute": "minutes,minute,mins,min,分钟",
    "hour": "hours,hour,hrs,h,小时",
    "day": "days,day,天",
    "week": "weeks,week,周",
    "fortnight": "fortnights,fortnight",
    "watt": "watts",
    "kilowatt": "kw,kilowatts,千瓦",
    "megawatt": "mw,megawatts,兆瓦",
    "kWh": "kwh,kilowatt-hours,千瓦时",
    "MWh": "mwh,megawatt-hours",
    "GWh": "gwh",
}
_CURRENCIES = {
    "dollars": "usd,dollars,dollar,$,us$,美元",
    "euros": "eur,euros,euro,€,欧元",
    "pounds": "gbp,pounds,pound,£,英镑",
    "yuan": "yuan,cny,rmb,¥,￥,元",
}
UNITS = {
    spelling: replace(
        Unit(name, name) if name in _CURRENCIES else units_named(name)[0], name=spellings.partition(",")[0]
    )
    for name, spellings in (_SPELLINGS | _CURRENCIES).items()
    for spelling in spellings.split(",")
}
CURRENCIES = tuple(_CURRENCIES)
_SCALE_WORDS = (
    "thousand,thousands,k,million,millions,mn,billion,billions,bn,trillion,千,万,wan,百万,千万,亿,yi,万亿"
)
SCALES = {word: scale for word in _SCALE_WORDS.split(",") if (scale := scale_named(word))}
RATE = r"(?!and/)[a-zµμ]{1,5}/[a-zµμ][a-z23²³]{0,4}(?![a-z])"
"""A unit such as mg/dL or km/h, which converts to no other."""


def unit_named(spelling: str) -> Unit | None:
    spelling = spelling.lower()
    return Unit(spelling, spelling) if "/" in spelling else UNITS.get(spelling)
