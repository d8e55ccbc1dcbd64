"""How pictures and speech are read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

INSTALL_VIDEO = 'pip install ".[video]"'


@dataclass(frozen=True)
class Options:
    speech_model: str = "openai/whisper-base"
    """A Whisper model's hub name or folder, or the name that the transcription server knows."""
    speech_api_base: str | None = None
    """An OpenAI-style transcription server, used in place of the local model."""
    speech_api_key: str | None = field(default=None, repr=False)
    see: Callable[[bytes], str] | None = None
    """Given a PNG, returns its text. Without it, pictures go through OCR."""
    cache: Path = field(default_factory=lambda: user_cache_path("sql-harness"))
    """Where the converted speech model is kept."""
