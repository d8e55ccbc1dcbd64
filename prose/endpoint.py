"""A route of an OpenAI-compatible server: its URL, a client for it, and a request that is tried again."""

import ipaddress
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

if TYPE_CHECKING:
    import httpx

CHAT, EMBEDDINGS, TRANSCRIPTIONS = ROUTES = "/chat/completions", "/embeddings", "/audio/transcriptions"
VERSIONED = re.compile(r"/v\d\w*(/|$)")
PAUSES = (0.2, 1, 3)
PASSING = (408, 429, 500, 502, 503, 504, 529)


def parse(api_base: str) -> SplitResult:
    """Raises ValueError for what is no HTTP address."""
    url = urlsplit(api_base if "://" in api_base else f"http://{api_base}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("not an HTTP address")
    return url


def with_route(url: SplitResult, route: str) -> SplitResult:
    """The address may come with or without its /v1, and with any route."""
    path = url.path.rstrip("/")
    base = next((path.removesuffix(known) for known in ROUTES if path.endswith(known)), None)
    if base is None:
        base = path if VERSIONED.search(path) else f"{path}/v1"
    return url._replace(path=base + route)


def is_loopback(url: SplitResult) -> bool:
    host = (url.hostname or "").rstrip(".")
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host.rpartition(".")[2] == "localhost"


def client(url: SplitResult, key: str) -> "httpx.Client":
    """What is meant for this machine goes to no proxy."""
    import httpx

    limits = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    return httpx.Client(
        headers={"Authorization": f"Bearer {key}"} if key else {},
        limits=limits,
        transport=httpx.HTTPTransport(limits=limits) if is_loopback(url) else None,
    )


def post(api_base: str, key: str | None, route: str, **request: Any) -> "httpx.Response":
    """Raises httpx's errors, or ValueError for a bad address or key."""
    import httpx

    url = with_route(parse(api_base.strip()), route)
    with client(url, (key or "").strip()) as session:
        for pause in PAUSES:
            with suppress(httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
                response = session.post(url.geturl(), **request)
                if response.status_code not in PASSING:
                    return response
            time.sleep(pause)
        return session.post(url.geturl(), **request)
