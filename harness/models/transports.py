"""The two ways to send one request: straight to an OpenAI-compatible server, or through litellm."""

import json
import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Protocol
from urllib.parse import SplitResult
from urllib.request import getproxies_environment

from harness.models import kinds, ollama
from harness.models.background import in_background
from harness.models.base import Abilities, ModelUnusable
from harness.models.faults import Fault, Response
from harness.models.kinds import OLLAMA, Body, Kind
from harness.models.replies import decoded
from harness.models.secrets import PLACEHOLDER, Secrets, address_of, keys_in
from prose import endpoint

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS, LOOK_SECONDS, LOADING_SECONDS = 3, 2, 120
MOST_LOOKS = 3
UNASKED_WINDOW = 32_768
MAX_BODY_BYTES = 32 * 2**20
TIMED_OUT = Response(0, "timed out", fault=Fault.TIMED_OUT)
OLLAMA_PATH = re.compile(r"(/v1(/chat/completions)?|/api(/chat)?)?/*$")
BASE_VARIABLE = re.compile(r"(_API_BASE|_BASE_URL)$")
KEY_VARIABLE = re.compile(r"(_KEY|_TOKEN|_SECRET)$")
LITELLM_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
"""Without these, importing litellm fetches a price list and loads .env."""


class Transport(Protocol):
    """Sends a request once. Every failure comes back as a `Response`."""

    model: str
    address: str
    """The server, without the URL's password and query."""
    secrets: Secrets
    kind: Kind

    def prepare(self) -> None:
        """Do any slow set-up, which is not the model's time."""

    def abilities(self) -> Abilities:
        return Abilities()

    def send(self, body: Body, timeout: float) -> Response: ...

    def close(self) -> None:
        """Release the connections, unless they belong to the process."""
        return


class Direct(Transport):
    """litellm would cost seconds to import, and rewrite the malformed replies that repair needs to see."""

    def __init__(self, model: str, api_base: str, api_key: str, context_window: int, kind: Kind) -> None:
        if not (api_key.isascii() and api_key.isprintable()):
            raise ModelUnusable("The API key holds a line break or a character outside ASCII: copy it again.")
        url = _parsed(api_base)
        if kind is OLLAMA:
            url = url._replace(path=OLLAMA_PATH.sub("", url.path, count=1))
        self._url = endpoint.with_route(url, endpoint.CHAT)
        self._key = api_key
        self._lock = threading.Lock()
        self._abilities: Abilities | None = None
        self._window, self._looks = context_window, 0
        self.model, self.kind = model, kind
        self.address = address_of(url if kind is OLLAMA else self._url)
        self.secrets = Secrets([api_key, *keys_in(url)])

    def prepare(self) -> None:
        """Ask the server what it is, until it is up."""
        with self._lock:
            if self._abilities:
                return
            listing = self._listing()
            if listing.fault is Fault.UNREACHABLE:
                return
            self._looks += 1
            if listing.status in (0, *endpoint.PASSING) and self._looks < MOST_LOOKS:
                return
            if self.kind is OLLAMA:
                self._abilities = kinds.of_ollama(self.model, self._look) or Abilities()
                return
            self.kind, self._abilities = kinds.identify(decoded(listing.body), self.model, self._look)
            if self.kind is OLLAMA:  # it allocates the whole context, and nobody has asked it for so much
                self._window = min(
                    self._window, self._abilities.context_window or UNASKED_WINDOW, UNASKED_WINDOW
                )
                self._abilities = replace(self._abilities, context_window=self._window)

    def _listing(self) -> Response:
        """llama.cpp listens while it loads its model."""
        deadline = time.monotonic() + LOADING_SECONDS
        while True:
            listing = self._exchange(self._beside("/models"), None, LOOK_SECONDS)
            if listing.status != 503 or "Loading model" not in listing.body or time.monotonic() > deadline:
                return listing
            time.sleep(0.2)

    def abilities(self) -> Abilities:
        self.prepare()
        return self._abilities or Abilities()

    def send(self, body: Body, timeout: float) -> Response:
        body = {"model": self.model, **body}
        if self.kind is not OLLAMA:
            return self._exchange(self._url, body, timeout)
        response = self._exchange(self._at("/api/chat"), ollama.request(body, self._window), timeout)
        return replace(response, body=ollama.completion(response.body))

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    @cached_property
    def _client(self) -> "httpx.Client":
        """First made by `prepare`, under its lock."""
        client = endpoint.client(self._url, self._key)
        client.headers["Content-Type"] = "application/json"
        return client

    def _beside(self, route: str) -> SplitResult:
        return self._url._replace(path=self._url.path.removesuffix(endpoint.CHAT) + route)

    def _at(self, route: str) -> SplitResult:
        return self._url._replace(path=self._beside("").path.removesuffix("/v1") + route)

    def _look(self, route: str, body: Body | None) -> object:
        return decoded(self._exchange(self._at(route), body, LOOK_SECONDS).body)

    def _exchange(self, url: SplitResult, body: Body | None, timeout: float) -> Response:
        import httpx

        client = self._client
        content = body and json.dumps(body, ensure_ascii=False).encode(errors="replace")
        method, limits = "POST" if body else "GET", httpx.Timeout(timeout, connect=CONNECT_SECONDS)
        deadline = time.monotonic() + timeout

        def exchange() -> Response:
            try:
                with client.stream(method, url.geturl(), content=content or None, timeout=limits) as response:
                    return _read(response, deadline)
            except (
                httpx.HTTPError,
                httpx.InvalidURL,
                UnicodeError,
                RuntimeError,
            ) as error:  # the last, once closed
                return _no_response(error) or Response(0, str(error), fault=Fault.UNREACHABLE)

        return _within(timeout, exchange)


class LiteLLM(Transport):
    """Any provider that litellm knows. It finds the provider's key in the environment unless given one."""

    def __init__(self, model: str, api_key: str) -> None:
        self._key = api_key or None
        in_environment = [value for name, value in os.environ.items() if KEY_VARIABLE.search(name)]
        _bypass_proxies()
        self.model = model
        self.address = model.partition("/")[0]
        self.secrets = Secrets([api_key, *(key for key in in_environment if not PLACEHOLDER.fullmatch(key))])
        self.kind = Kind(reasoning_off={} if "claude" in model else {"reasoning_effort": "none"})

    def prepare(self) -> None:
        _litellm()

    def send(self, body: Body, timeout: float) -> Response:
        body = json.loads(json.dumps(body))  # litellm edits messages in place

        def exchange() -> Response:
            try:
                done = _litellm().completion(
                    self.model, **body, api_key=self._key, timeout=timeout, max_retries=0
                )
            except Exception as error:  # its providers raise classes without a common base
                return _no_response(error) or _provider_error(error)
            return Response(200, json.dumps(done.model_dump(warnings=False), default=str))

        return _within(timeout, exchange)


def _within(seconds: float, exchange: Callable[[], Response]) -> Response:
    """httpx times each read, so a server whose headers trickle in would never time out."""
    try:
        return in_background(exchange).result(seconds)
    except TimeoutError:
        return TIMED_OUT


@cache
def _litellm() -> ModuleType:
    for name, value in LITELLM_OFFLINE.items():
        os.environ.setdefault(name, value)
    import litellm

    litellm.suppress_debug_info = True  # or each error prints advice to standard output
    return litellm


def _bypass_proxies() -> None:
    """litellm makes its own clients, so only the environment can keep loopback away from a proxy."""
    if not {"http", "https", "all"} & (proxies := getproxies_environment()).keys():
        return
    hosts = [*filter(None, proxies.get("no", "").split(",")), "localhost", "127.0.0.1", "::1"]
    for address in [value for name, value in os.environ.items() if BASE_VARIABLE.search(name)]:
        with suppress(ValueError):
            hosts += [str(url.hostname)] if endpoint.is_loopback(url := endpoint.parse(address)) else []
    if proxies.get("no") != "*":
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(dict.fromkeys(hosts))


def _parsed(api_base: str) -> SplitResult:
    try:
        return endpoint.parse(api_base)
    except ValueError:
        raise ModelUnusable(
            "--api-base is not an HTTP address: give one like http://localhost:8000/v1."
        ) from None


def _read(response: "httpx.Response", deadline: float) -> Response:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if time.monotonic() > deadline:
            return TIMED_OUT
        if len(body) > MAX_BODY_BYTES:
            return Response(0, f"the reply is over {MAX_BODY_BYTES >> 20} MiB", fault=Fault.TRANSIENT)
    return Response(response.status_code, body.decode("utf-8-sig", "replace"), dict(response.headers))


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _no_response(error: BaseException) -> Response | None:
    """The network failure behind `error`. Classes go by name because providers use forks of httpx."""
    faults = {
        "ConnectError": Fault.UNREACHABLE,
        "ConnectTimeout": Fault.UNREACHABLE,
        "ProxyError": Fault.UNREACHABLE,
        "TimeoutException": Fault.TIMED_OUT,
        "RequestError": Fault.TRANSIENT,
    }
    for cause in _causes(error):
        for kind in type(cause).__mro__:
            if kind.__name__ in faults:
                return Response(0, str(cause) or type(cause).__name__, fault=faults[kind.__name__])
    return None


def _provider_error(error: BaseException) -> Response:
    """The HTTP response behind `error`, since litellm rewrites statuses; else litellm's own complaint."""
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        if response is not None and type(cause).__name__ == "HTTPStatusError":
            return Response(response.status_code, response.text, dict(response.headers))
    message = str(error).partition("Traceback")[0]
    return Response(401 if "Missing credentials" in message else getattr(error, "status_code", 500), message)
