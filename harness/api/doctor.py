"""Whether a model and this machine will work, and what to change if not."""

import base64
import struct
import zlib
from dataclasses import dataclass, replace

import psutil

from harness.config.extras import EXTRAS, is_installed, remedy
from harness.config.profile import SMALL_BELOW
from harness.config.settings import LEAST_WINDOW, SolverSettings
from harness.models.base import (
    Abilities,
    ContextOverflow,
    Model,
    ModelTimeout,
    ModelUnusable,
    Request,
    ServiceFailure,
    ToolsRefused,
)
from harness.models.kinds import size_in
from harness.models.replies import has_thought
from harness.repair import repair
from harness.session import containment
from harness.solvers.calls import within_abilities
from runs.events import Reply

MODEL_SECONDS = 55
"""For all probes together, not counting the time to load an embedded model."""
PROBE_SECONDS = 20
PROBE_TOKENS = 300
CONTEXT_SHARE = 0.95
LEAST_MEMORY_GB = 4
FAILURES = (ContextOverflow, ModelTimeout, ModelUnusable, ServiceFailure, ToolsRefused)


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    """What was found and, if it is not ok, what to change."""
    required: bool = True
    """Whether a run can fail for want of this."""


def check_model(model: Model, settings: SolverSettings) -> list[Finding]:
    """Probe `model` as these settings would use it. Off a server, only whether it answers is in doubt."""
    probe = _Probe(model)
    try:
        greeting = probe.ask("Reply with the one word: ready", timeout=MODEL_SECONDS / 2)
    except ModelUnusable as error:
        return [Finding("reachable", False, str(error))]
    except FAILURES as error:
        return [Finding("reachable", False, f"{error} Check --api-base and --model, and the server's log.")]
    findings = [Finding("reachable", True, f"It answered in {greeting.seconds:.1f} s.")]
    if settings.on_server:
        used, able = within_abilities(settings, model), model.abilities()
        findings += [_size(able, settings), _tools(probe, used.tools), _grammar(probe, able, settings)]
        findings += [_reasoning(greeting), _images(probe, used.vision)]
        findings.append(_context(probe, used.context_window, greeting))
    return findings


def check_machine() -> list[Finding]:
    missing = containment()
    contained = " ".join(missing) or "The kernel confines the model's code."
    extras = [_extra(name) for name in EXTRAS]
    return [Finding("containment", not missing, contained, required=False), _memory(), *extras]


@dataclass
class _Probe:
    """Asks short questions, with reasoning off, out of one budget of time."""

    model: Model
    seconds: float = MODEL_SECONDS

    def ask(
        self,
        content: object,
        *,
        timeout: float = PROBE_SECONDS,
        tools: bool = False,
        pattern: str | None = None,
    ) -> Reply:
        messages = [{"role": "user", "content": content}]
        request = Request(messages, PROBE_TOKENS, tools=tools, reasoning=False, pattern=pattern)
        timeout = min(timeout, self.seconds)
        try:
            reply = self.model.complete(replace(request, timeout=timeout))
        except ModelTimeout:
            self.seconds -= timeout
            raise
        self.seconds -= reply.seconds
        return reply


def _size(able: Abilities, settings: SolverSettings) -> Finding:
    if not (size := size_in(settings.model) or able.parameters):
        advice = "" if settings.sql_only else f" Under {SMALL_BELOW / 1e9:g}B, add --profile small."
        return Finding("size", True, f"Neither its name nor its server gives it.{advice}")
    said = f"It has {size / 1e9:.2g}B parameters"
    if size < SMALL_BELOW and not settings.sql_only:
        return Finding("size", False, f"{said}, and would do better with --profile small.", required=False)
    return Finding("size", True, f"{said}.")


def _grammar(probe: _Probe, able: Abilities, settings: SolverSettings) -> Finding:
    """Only a model that writes one query needs either."""
    if not (able.grammar or settings.sql_only):
        return Finding("grammar", True, "The server takes none, and this profile needs none.")
    try:
        reply = probe.ask("Reply with the one word: ready", pattern="q7z")
    except FAILURES as error:
        return Finding("grammar", False, f"A request with a grammar failed ({error}).", required=False)
    held, weighed = reply.content.strip() == "q7z", reply.likelihood is not None
    detail = "Replies keep to it" if held else "The server takes none, so queries may be invalid"
    detail += (
        ", and candidates are weighed."
        if weighed
        else ". It gives no probabilities, so there are no candidates."
    )
    return Finding("grammar", (held and weighed) or not settings.sql_only, detail, required=False)


def _tools(probe: _Probe, offered: bool) -> Finding:
    name = "tool calls"
    try:
        reply = probe.ask("Call the python tool with this code: print(6 * 7)", tools=True)
    except FAILURES as error:
        fault = f"A request with a tool failed ({error})"
    else:
        if repair(reply, max_tokens=PROBE_TOKENS).cells:
            if reply.calls:
                return Finding(name, True, "They work." if offered else "They work: add --set tools=true.")
            advice = "They come as text, which is repaired; the server's tool-call parser is off or wrong."
            return Finding(name, True, advice)
        fault = "The model did not call the tool"
    if offered:
        return Finding(name, False, f"{fault}: add --set tools=false, or switch tool calls on at the server.")
    return Finding(name, True, f"{fault}, and none is offered: the model writes fenced code.")


def _reasoning(greeting: Reply) -> Finding:
    if has_thought(greeting):
        advice = "It still reasons, so reading documents is slow: switch thinking off at the server."
        return Finding("reasoning off", False, advice, required=False)
    return Finding("reasoning off", True, "It answers without reasoning when asked to.")


def _images(probe: _Probe, sent: bool) -> Finding:
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{_green_square()}"}}
    try:
        reply = probe.ask([image, {"type": "text", "text": "Name this image's colour in one word."}])
        sees = "green" in reply.content.lower()
    except FAILURES:
        sees = False
    if sees:
        return Finding("images", True, "It sees them." if sent else "It sees them: add --set vision=true.")
    if sent:
        return Finding("images", False, "It could not read a test image: add --set vision=false to use OCR.")
    return Finding("images", True, "It could not read a test image, so slides and scans go to OCR.")


def _context(probe: _Probe, window: int, greeting: Reply) -> Finding:
    try:
        size = _context_size(probe, window, greeting)
    except FAILURES as error:
        advice = f"{window} tokens could not be confirmed ({error}): check the server's limit, or lower"
        return Finding("context size", False, f"{advice} --context-window.", required=False)
    if size == window:
        return Finding("context size", True, f"It takes {window} tokens.")
    if size < LEAST_WINDOW:
        return Finding("context size", False, f"It is under {LEAST_WINDOW} tokens: raise it at the server.")
    advice = f"It takes {size} tokens, not {window}: add --context-window {size}, or raise it at the server."
    return Finding("context size", False, advice)


def _context_size(probe: _Probe, size: int, greeting: Reply) -> int:
    """`size` if the model takes it; else the limit that the server states or cuts to, or a size that fits."""
    while size >= LEAST_WINDOW:
        words = int(size * CONTEXT_SHARE) - PROBE_TOKENS  # " the" is one token in every vocabulary
        try:
            reply = probe.ask(" the" * words + "\nReply with the one word: ready", timeout=probe.seconds)
        except ContextOverflow:
            if (stated := probe.model.abilities().context_window or size) < size:
                return stated
            size //= 2
        else:
            was_cut = greeting.prompt_tokens < reply.prompt_tokens < words * CONTEXT_SHARE
            return reply.prompt_tokens if was_cut else size
    return size


def _green_square(side: int = 64) -> str:
    """A PNG, in base 64."""

    def chunk(data: bytes) -> bytes:
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\0\xb0\0" * side) * side)
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")).decode()


def _memory() -> Finding:
    free = psutil.virtual_memory().available / 2**30
    advice = (
        "" if free >= LEAST_MEMORY_GB else " Close other programs, lower --workers, or use a server's model."
    )
    return Finding("memory", not advice, f"{free:.1f} GB are free.{advice}", required=False)


def _extra(name: str) -> Finding:
    installed = is_installed(name)
    detail = "Installed." if installed else f"Not installed: {remedy(name)}"
    return Finding(f"{name} extra", installed, detail, required=False)
