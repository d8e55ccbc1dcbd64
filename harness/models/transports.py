"""The two ways to send one request: straight to an OpenAI-compatible server, or through litellm."""

import json
import os
import re
import threading
import time
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Protocol, Self
from urllib.parse import SplitResult
from urllib.request import getproxies_environment

from harness.models.base import ModelUnusable
from harness.models.faults import Fault, Response
from harness.models.parameters import Body
from harness.models.secrets import PLACEHOLDER, Secrets, address_of, keys_in
from prose import endpoint

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 3
MAX_BODY_BYTES = 32 * 2**20
OLLAMA_BASE = "http://localhost:11434"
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
    reasoning_off: Body

    def prepare(self) -> None:
        """Do any slow set-up, which is not the model's time."""

    def send(self, body: Body, timeout: float) -> Response: ...

    def close(self) -> None: ...


class Direct:
    """litellm would cost seconds to import, and rewrite the malformed replies that repair needs to see."""

    def __init__(self, model: str, api_base: str, api_key: str) -> None:
        if not (api_key.isascii() and api_key.isprintable()):
            raise ModelUnusable("The API key holds a line break or a character outside ASCII: copy it again.")
        url = _parsed(api_base)
        self._url = endpoint.with_route(url, endpoint.CHAT)
        self._key = api_key
        self._lock = threading.Lock()
        self._client: httpx.Client | None = None
        self.model = model
        self.address = address_of(self._url)
        self.secrets = Secrets([api_key, *keys_in(url)])
        self.reasoning_off: Body = {"chat_template_kwargs": {"enable_thinking": False}}

    def prepare(self) -> None:
        self._pool()

    def send(self, body: Body, timeout: float) -> Response:
        import httpx

        content = json.dumps({"model": self.model, **body}, ensure_ascii=False).encode(errors="replace")
        limits = httpx.Timeout(timeout, connect=CONNECT_SECONDS)
        deadline = time.monotonic() + timeout
        try:
            with self._pool().stream("POST", self._url.geturl(), content=content, timeout=limits) as response:
                return _read(response, deadline)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            return _no_response(error) or Response(0, str(error), fault=Fault.UNREACHABLE)

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _pool(self) -> "httpx.Client":
        with self._lock:
            if self._client is None:
                self._client = endpoint.client(self._url, self._key)
                self._client.headers["Content-Type"] = "application/json"
            return self._client


class LiteLLM:
    """Any provider that litellm knows. It finds the provider's key in the environment unless given one."""

    def __init__(self, model: str, api_key: str, url: SplitResult | None = None, **options: object) -> None:
        self._options = {"api_key": api_key or None, "api_base": url and url.geturl(), **options}
        in_environment = [value for name, value in os.environ.items() if KEY_VARIABLE.search(name)]
        in_environment = [value for value in in_environment if not PLACEHOLDER.fullmatch(value)]
        _bypass_proxies(self._options["api_base"])
        self.model = model
        self.address = address_of(url) if url else model.partition("/")[0]
        self.secrets = Secrets([api_key, *in_environment, *(keys_in(url) if url else [])])
        self.reasoning_off: Body = {} if "claude" in model else {"reasoning_effort": "none"}

    @classmethod
    def for_ollama(cls, model: str, api_base: str, api_key: str, context_window: int) -> Self:
        """Its chat API, since only that takes the context size, past which it cuts prompts silently."""
        url = _parsed(api_base or os.environ.get("OLLAMA_API_BASE") or OLLAMA_BASE)
        root = url._replace(path=OLLAMA_PATH.sub("", url.path, count=1))
        return cls(f"ollama_chat/{model}", api_key, root, num_ctx=context_window)

    def prepare(self) -> None:
        prices = _litellm().model_cost
        if self.model.startswith(
            "ollama_chat/"
        ):  # or litellm makes requests of its own, to look the model up
            prices.setdefault(self.model, {"litellm_provider": "ollama_chat", "mode": "chat"})

    def send(self, body: Body, timeout: float) -> Response:
        body = json.loads(json.dumps(body))  # litellm edits messages in place
        try:
            done = _litellm().completion(self.model, **body, **self._options, timeout=timeout, max_retries=0)
        except Exception as error:  # its providers raise classes without a common base
            return _no_response(error) or _provider_error(error)
        return Response(200, json.dumps(done.model_dump(warnings=False), default=str))

    def close(self) -> None:
        """litellm's connections belong to the process."""


@cache
def _litellm() -> ModuleType:
    for name, value in LITELLM_OFFLINE.items():
        os.environ.setdefault(name, value)
    import litellm

    litellm.suppress_debug_info = True  # or each error prints advice to standard output
    return litellm


def _bypass_proxies(*given: object) -> None:
    """litellm makes its own clients, so only the environment can keep loopback away from a proxy."""
    if not {"http", "https", "all"} & (proxies := getproxies_environment()).keys():
        return
    hosts = [*filter(None, proxies.get("no", "").split(",")), "localhost", "127.0.0.1", "::1"]
    for address in [*given, *(value for name, value in os.environ.items() if BASE_VARIABLE.search(name))]:
        with suppress(ValueError):
            hosts += [str(url.hostname)] if endpoint.is_loopback(url := endpoint.parse(str(address))) else []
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
    """httpx times each read, so a server that trickles would never time out."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if time.monotonic() > deadline:
            return Response(0, "timed out", fault=Fault.TIMED_OUT)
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
