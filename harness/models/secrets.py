"""Keeps keys out of errors and replies."""

import base64
import re
from collections.abc import Iterable
from urllib.parse import SplitResult, parse_qsl, quote, unquote

HIDDEN = "[key]"
SECRET_NAME = re.compile(r"key|token|secret|passw|auth|sig|code", re.IGNORECASE)
SECRET_SEGMENT = re.compile(r"(?=.*\d)[\w-]{20,}")
PLACEHOLDER = re.compile(r".{0,7}|[A-Za-z]{8,11}")
"""Such as EMPTY or anything. Hiding these in replies would change the model's code."""


class Secrets:
    def __init__(self, keys: Iterable[str]) -> None:
        given = {key for key in keys if key}
        spellings = (
            given | {quote(key, safe="") for key in given} | {key.replace("/", "\\/") for key in given}
        )
        self._keys = sorted(spellings, key=len, reverse=True)

    def from_reply(self, text: str) -> str:
        for key in self._keys:
            if not PLACEHOLDER.fullmatch(key):
                text = text.replace(key, HIDDEN)
        return text

    def from_error(self, text: str) -> str:
        text = self.from_reply(text)
        for key in self._keys:
            text = re.sub(rf"(?<![\w\[]){re.escape(key)}(?!\w)", HIDDEN, text)
        return text


def keys_in(url: SplitResult) -> list[str]:
    """The credentials in a URL, and the form that they take in a header."""
    keys = [value for name, value in parse_qsl(url.query) if SECRET_NAME.search(name)]
    keys += filter(SECRET_SEGMENT.fullmatch, url.path.split("/"))
    if url.username or url.password:
        user, password = unquote(url.username or ""), unquote(url.password or "")
        keys += [password or user, base64.b64encode(f"{user}:{password}".encode()).decode()]
    return keys


def address_of(url: SplitResult) -> str:
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
