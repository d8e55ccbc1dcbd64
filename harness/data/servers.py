"""A database's URL stands for the latest copy of it in the cache. Only the copy's path goes further."""

import logging
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from harness.config import extras
from harness.config.settings import DataSettings
from harness.data import cache, upkeep
from harness.data.holding import Hold
from harness.data.loaders.own import KEY
from harness.data.loaders.sources import COPY_SUFFIX
from runs import fingerprint
from runs.errors import HarnessError

log = logging.getLogger("harness")

KINDS = {"postgresql": "postgresql", "postgres": "postgresql", "mysql": "mysql", "mariadb": "mysql"}
SECRETS = ("password", "passwd", "sslpassword", "ssl_key_password")
STEM = 48
"""An entry's name is so much of its key, and then the time of the copy."""

_URL = re.compile(rf"(?i)\s*(jdbc:)?([a-z][\w+]+:(//|[/\\].*:.*@)|({'|'.join(KINDS)})(\+\w+)?:[/\\])")
PASSWORD = re.compile(r"://[^\s/:]{0,200}:\S{1,200}@|://\S{1,400}password=")
_held: dict[str, Hold] = {}


@dataclass(frozen=True)
class Address:
    kind: str
    user: str
    host: str
    port: int | None
    database: str
    options: dict[str, str]
    secrets: dict[str, str] = field(repr=False)

    def __str__(self) -> str:
        return f"the database {self.database}"


def is_url(given: object) -> bool:
    return (
        isinstance(given, str | os.PathLike) and bool(_URL.match(str(given))) and not os.path.lexists(given)
    )


def parse(url: str) -> Address:
    """No message quotes the URL, any part of which may be a password that was typed wrongly."""
    try:
        parts = urlsplit(re.sub(r"^([\w+]+:)/(?!/)", r"\1//", url.strip().removeprefix("jdbc:")))
        port = parts.port
    except ValueError:
        parts = None
    if parts and not (kind := KINDS.get(parts.scheme.partition("+")[0])):
        raise HarnessError(
            f"A {parts.scheme}:// URL cannot be read; give a file, or a postgresql:// or mysql:// URL."
        )
    if (
        not parts
        or "@" in parts.path + parts.query
        or "#" in url
        or "=" in parts.path
        or not parts.path.strip("/")
    ):
        raise HarnessError(
            "The database's URL is not like postgresql://user:password@host:port/database;"
            " correct it, and write any of @ / ? # in a password as %40 %2F %3F %23."
        )
    options = dict(parse_qsl(parts.query))
    secrets = {name: options.pop(name) for name in SECRETS if name in options}
    secrets |= {"password": unquote(parts.password)} if parts.password else {}
    user, host, database = map(unquote, (parts.username or "", parts.hostname or "", parts.path[1:]))
    return Address(str(kind), user, host, port, database, options, secrets)


def copy_of(url: str, settings: DataSettings) -> Path:
    address, home = parse(url), settings.cache / "servers"
    implied = [os.getenv(name) for name in ("PGHOST", "PGPORT", "PGUSER", "PGSERVICE", "PGOPTIONS")]
    stem = fingerprint.of_value([repr(address), implied, settings.tables])[:STEM]
    name = re.sub(r"\W", "_", address.database)[:100] + COPY_SUFFIX
    copies: list[Path] = []
    with suppress(OSError):
        copies = sorted((each for each in home.glob(f"{stem}*") if KEY.fullmatch(each.name)), reverse=True)
    if copies and not settings.refresh and (hold := cache.existing(copies[0])):
        from babel.dates import format_timedelta

        age = timedelta(microseconds=(time.time_ns() - int(hold.folder.name[STEM:], 16)) // 1000)
        log.info(
            f"The copy of {address} is {format_timedelta(age, locale='en')} old; --refresh copies it again."
        )
    else:
        extras.require("databases")
        from harness.data.copying import copy

        write = partial(copy, address, name, settings)
        hold = upkeep.entry(home / f"{stem}{time.time_ns():016x}", [name], write, settings)
    _held[stem] = hold
    return hold.folder.absolute() / name
