"""Sound to timed sentences, by a local Whisper model or a transcription server."""

import io
import threading
import wave
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import httpx
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from prose import endpoint
from prose.errors import ProseError
from prose.reading.options import INSTALL_VIDEO, Options

if TYPE_CHECKING:
    from faster_whisper import WhisperModel

SAMPLE_RATE = 16_000
SERVER_TIMEOUT = 600
SIMPLIFIED_CHINESE = "以下是普通话的简体中文记录。"
"""Whisper writes Mandarin in either script, and follows the script of its prompt."""

Sound = NDArray[np.int16]

# One transcription uses several cores, so more at once would only cost memory.
_lock = threading.Lock()


class Segment(BaseModel):
    start: float
    end: float
    text: str


class _Reply(BaseModel):
    text: str
    segments: list[Segment] | None = None


def prepare(options: Options) -> None:
    if not options.speech_api_base:
        with _lock:
            _model(options.speech_model, options.cache)


def transcribe(sound: Sound, options: Options) -> list[Segment]:
    if options.speech_api_base:
        return _by_server(sound, options.speech_api_base, options)
    with _lock:
        return _by_whisper(sound, _model(options.speech_model, options.cache))


@cache
def _model(name: str, cache_folder: Path) -> "WhisperModel":
    try:
        from faster_whisper import WhisperModel

        from prose.reading.whisper import converted
    except ImportError:
        raise ProseError(f"speech recognition is not installed; run {INSTALL_VIDEO}") from None
    folder = converted(name, cache_folder)
    try:
        return WhisperModel(str(folder), device="cpu", compute_type="int8")
    except RuntimeError:
        raise ProseError(f"the speech model in {folder} is damaged; delete that folder") from None


def _by_whisper(sound: Sound, model: "WhisperModel") -> list[Segment]:
    """Silence is cut out first, and no window is prompted with the last: both make Whisper invent text."""
    samples = sound.astype(np.float32) / 32768
    listen = partial(
        model.transcribe,
        samples,
        vad_filter=True,
        condition_on_previous_text=False,
        multilingual=model.model.is_multilingual,
    )
    segments, info = listen()
    if info.language == "zh":
        segments, _ = listen(hotwords=SIMPLIFIED_CHINESE)
    return [Segment(start=heard.start, end=heard.end, text=heard.text) for heard in segments]


def _by_server(sound: Sound, base: str, options: Options) -> list[Segment]:
    try:
        response = _post(sound, base, options, "verbose_json")
        if response.status_code == httpx.codes.BAD_REQUEST:  # some models give no times
            response = _post(sound, base, options, "json")
        reply = _Reply.model_validate_json(response.raise_for_status().content)
    except httpx.HTTPStatusError as error:
        trouble = f"answered {error.response.status_code}"
    except ValidationError:
        trouble = "sent no transcript"
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        trouble = f"could not be reached ({type(error).__name__})"
    else:
        return reply.segments or [Segment(start=0, end=0, text=reply.text)]
    raise ProseError(f"the transcription server {trouble}; check its address, the model's name and the key")


def _post(sound: Sound, base: str, options: Options, response_format: str) -> httpx.Response:
    return endpoint.post(
        base,
        options.speech_api_key,
        endpoint.TRANSCRIPTIONS,
        data={"model": options.speech_model, "response_format": response_format},
        files={"file": ("speech.wav", _wav(sound), "audio/wav")},
        timeout=SERVER_TIMEOUT,
    )


def _wav(sound: Sound) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, sound.itemsize, SAMPLE_RATE, len(sound), "NONE", ""))
        writer.writeframes(sound.tobytes())
    return file.getvalue()
