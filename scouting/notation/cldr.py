"""The languages whose words are read, and their data."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

ENGLISH = ("en", "en_GB", "en_IN")
OTHERS = (
    *("zh", "de", "fr", "es", "pt", "it", "nl", "pl", "ru", "ja", "ko", "tr", "uk", "cs", "sk", "hu", "ro"),
    *("sv", "da", "nb", "fi", "el", "bg", "hr", "sr_Latn", "sl", "lt", "lv", "et", "ca", "id", "ms", "vi"),
    *("th", "hi", "ar", "he", "zh_Hant", "de_AT", "pt_PT"),
)
TIERS = (ENGLISH, OTHERS)
"""An English word keeps its English meaning, and spares the loading of the other languages."""


@cache
def locale(language: str) -> "Locale":
    from babel import Locale

    return Locale.parse(language)


def folded(word: str) -> str:
    """Without case, accents, points or odd spaces: Févr. is fevr."""
    letters = unicodedata.normalize("NFKD", word.casefold().replace("ı", "i").replace(".", ""))
    return " ".join("".join(char for char in letters if not "\u0300" <= char <= "\u036f").split())
