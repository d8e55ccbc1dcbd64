"""What rows and columns of totals are called. A name alone does not make one."""

import re

_WORDS = (
    r"(grand |sub-? ?)?totals?|sum|summe|gesamt|insgesamt|totale|totaal|итого|всего|[合总總小共]\s*[计計]"
)
ONLY_TOTAL = re.compile(rf"\W*({_WORDS})\W*", re.IGNORECASE)
MENTIONS_TOTAL = re.compile(
    rf"(?<![\w-])({_WORDS}|all|overall|average|mean|median)(?![\w-])|[合总總小]计|平均", re.IGNORECASE
)


def names_a_total(name: str) -> bool:
    return bool(MENTIONS_TOTAL.search(name.replace("_", " ")))
