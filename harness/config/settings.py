"""Every setting, and where its value comes from.

Users see one flat list. Each class adds a group to it, and a package takes the narrowest class that it needs.
"""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    SecretStr,
    ValidationError,
)

from runs.errors import HarnessError

DEFAULT_MODEL = "local/HuggingFaceTB/SmolLM3-3B"
COMPETITION_VARIABLES = {"MODEL_NAME": "model", "MODEL_API_URL": "api_base", "MODEL_API_KEY": "api_key"}
SERVER_WORKERS = 8
LEAST_WINDOW = 1024
LOCAL, OWN = "local/", "own/"
BUILT_IN = Path(__file__).parent / "prompts"
PATHS = {"cache", "reply_cache", "dataset", "toolkit", "records", "notes"}
NAMES_OR_PATHS = {"model", "profile", "fall_back_to", "embedding_model", "multilingual_model", "speech_model"}

PRIVATE = {
    *("api_base", "api_key", "speech_api_base", "speech_api_key", "vision_api_base", "vision_api_key"),
    "scheduler",
}
"""Never recorded: keys, and addresses, which can hold keys."""

OPERATIONAL = PRIVATE | {
    *("profile", "attempts", "time_limit", "workers", "retries", "quiet", "session_start"),
    *("cache", "cache_mb", "reply_cache", "records", "toolkit", "vision_model", "notes", "all_attempts"),
    *("tables", "refresh", "copy_mb"),
}
"""These do not change what an attempt answers, so a run may resume with other values.

A profile, notes and a toolkit count by their content, wherever they are.
"""


def _seconds(value: object) -> object:
    """Read 90, 90s, 45m, 2h and 1h30m."""
    if not isinstance(value, str):
        return value
    part = r"(\d+(?:\.\d+)?)\s*([hms]|$)\s*"
    if not re.fullmatch(f"(?:{part})+", value.strip().lower()):
        raise ValueError("expected a time such as 90s, 45m or 1h30m")
    units = {"h": 3600, "m": 60, "s": 1, "": 1}
    return sum(float(number) * units[unit] for number, unit in re.findall(part, value.strip().lower()))


def _listed(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else value


def checked_weights(text: str) -> str:
    if not re.fullmatch(r"\s*(\w+=-?\d{1,3}(\.\d+)?\s*)+", text):
        raise ValueError("expected weights such as bias=1.5 doubts=-1")
    return text


Duration = Annotated[float, Field(gt=0, le=1e6), BeforeValidator(_seconds)]


class ModelSettings(BaseModel):
    """The model"""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    model: str = DEFAULT_MODEL
    """`local/NAME`, `ollama/NAME`, `provider/NAME`, `manual`, or the name that `api_base` knows."""
    api_base: str | None = None
    """The URL of an OpenAI-compatible server."""
    api_key: SecretStr | None = None
    """The server's key, if it wants one."""
    context_window: Annotated[int, Field(ge=LEAST_WINDOW)] = 32_768
    """The model's context in tokens. It sizes every token budget. A server that states less is believed."""
    max_tokens: PositiveInt = 8192
    """The longest reply, and never more than a quarter of the context."""
    vision: bool = False
    """The model sees images, so it reads slides and scans in place of OCR."""
    retries: NonNegativeInt = 10
    """How often a failed request is sent again."""
    workers: PositiveInt | None = None
    """Attempts in flight: by default 8 for a server, else 1."""
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("sql-harness"))
    """The cache of prepared data and models. By default, in the platform's cache folder."""
    cache_mb: NonNegativeInt = 10_000
    """The most that the cache keeps of what can be made again. What was used longest ago goes first."""
    reply_cache: Path | None = None
    """A folder in which replies to identical requests are reused."""
    quiet: bool = False
    """Print nothing that comes from a task's data: only progress and counts."""

    _own_model: Any = PrivateAttr(None)

    @property
    def own_model(self) -> Any:
        """The object that a program gave as its model."""
        return self._own_model if self.model.startswith(OWN) else None

    def recorded(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=PRIVATE)

    @property
    def reply_tokens(self) -> int:
        return min(self.max_tokens, self.context_window // 4)

    @property
    def on_server(self) -> bool:
        return self.model != "manual" and self.own_model is None and not self.model.startswith(LOCAL)

    @property
    def in_flight(self) -> int:
        return self.workers or (SERVER_WORKERS if self.on_server else 1)


class DataSettings(ModelSettings):
    """Reading the data"""

    as_written: bool | None = None
    """An answer shows a selected cell as its source spelt it. By default, on for task folders."""
    dataset: Path | None = None
    """A `dataset.toml`. By default, the one at the top of a given folder."""
    tables: Annotated[str, BeforeValidator(_listed)] = "*"
    """Which of a database server's tables and views are copied: patterns such as `order*,hr.*`."""
    refresh: bool = False
    """Copy them again, though the cache has a copy."""
    copy_mb: PositiveInt = 2000
    """The most that is copied from a database server."""
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """A sentence model in ONNX or a BERT's safetensors (hub name or folder), `server/NAME`, or `none`."""
    multilingual_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """Likewise, to match Chinese words with English ones. It is off if `embedding_model` is `none`."""
    speech_model: str = "openai/whisper-base"
    """A Whisper model: a hub name, a folder, or the name that `speech_api_base` knows."""
    speech_api_base: str | None = None
    """The URL of an OpenAI-compatible transcription server."""
    speech_api_key: SecretStr | None = None
    """That server's key."""


class SessionSettings(DataSettings):
    """The session"""

    cell_timeout: Duration = 60
    """Seconds for one cell, without waiting for a model."""
    memory_mb: Annotated[int, Field(ge=128)] = 4096
    """The memory of one session."""
    today: date | None = None
    """The date that the model is told, and that SQL takes for today. By default, the clock's."""
    session_start: Literal["auto", "spawn"] = "auto"
    """`spawn` starts each session afresh, as on macOS and Windows."""
    cell_by_cell: bool = False
    """Extract a table from prose one cell at a time: code narrows each down, and the model breaks ties."""


class SolverSettings(SessionSettings):
    """One attempt"""

    tools: bool = True
    """Offer the native `python` tool. Otherwise the model writes fenced code."""
    reasoning: bool = True
    """Leave the agent's reasoning as the model has it; false switches it off."""
    seed: NonNegativeInt = 0
    """The seed of a task's first attempt. Each later attempt has another."""
    temperature: NonNegativeFloat = 0
    """The temperature of a task's first attempt."""
    later_temperature: NonNegativeFloat = 0.4
    """The least temperature of later attempts, and of a reply that is sampled again."""
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    """Sent to a server with the agent's requests. By default, the server's own."""
    top_k: PositiveInt | None = None
    """Likewise."""
    presence_penalty: Annotated[float, Field(ge=-2, le=2)] | None = None
    """Likewise."""
    attempt_timeout: Duration = 900
    """Seconds for one attempt, without preparing the data or queueing for the model."""
    max_turns: PositiveInt = 20
    """Replies in one attempt. When they run out, one more asks for the best answer, unless `sql_only`."""
    max_stumbles: PositiveInt = 5
    """Replies in a row that hold no code, or only code that already failed, before that last request."""
    strategy: Literal["direct", "stepwise"] = "direct"
    """`stepwise` plans, codes and verifies one step at a time."""
    review: bool = False
    """A reviewer in a fresh context may send an answer back once."""
    sql_only: bool = False
    """The model writes one SQL query, whose result is the answer, from a compact schema."""
    focus: bool = False
    """Under `sql_only`, show types, keys, samples and where the question's values are, not only names."""
    examples: bool = True
    """Show the profile's worked examples."""
    guidance: bool = False
    """Show the profile's advice on interpretation."""
    constrain: bool = False
    """Under `sql_only`, hold the second try to valid SQL. Else hold a fenced reply to one block."""
    candidates: PositiveInt = 1
    """Under `sql_only`, how many likely queries the model writes. They are ranked by result."""
    retry_below: Annotated[float, Field(ge=0, le=1)] = 0
    """Under `sql_only`, a less likely query gets rivals, written without the unused definitions."""
    mend: bool = False
    """Mend a query that SQLite would refuse: add its joins, and find its columns."""
    rewrite: bool = False
    """Under `sql_only`, add a candidate where a query seeks a value or a key that the data lacks."""
    check: bool = False
    """Have code check the answer. A doubt sends it back once or, under `resample`, draws another."""
    resample: bool = False
    """After a failed reply, sample afresh and do not show the model its error."""
    vary: bool = False
    """Under `sql_only`, the first five attempts differ in how they see the schema, not in temperature."""
    calibration: Annotated[str, AfterValidator(checked_weights)] = "bias=1.5 doubts=-1.5"
    """The weights that turn the signs of an attempt into its `probability`. `harness calibrate` fits them."""
    sure_from: Annotated[float, Field(ge=0, le=1)] = 0.7
    """The least `probability` of an answer that is `sure`."""
    decline_below: Annotated[float, Field(ge=0, le=1)] = 0
    """A question is `unanswerable` if the model gives the data a smaller chance of answering it."""
    read_first: bool = False
    """Before the first turn, extract the records that the question needs, and read the rule it refers to."""

    @property
    def sampling(self) -> dict[str, float]:
        return self.model_dump(include={"top_p", "top_k", "presence_penalty"}, exclude_none=True)


class Settings(SolverSettings):
    """Runs and commands"""

    profile: str | None = None
    """A profile's name or folder. By default, chosen by the model's size and name."""
    notes: Path | None = None
    """A file of definitions, which every task is told."""
    fall_back_to: str | None = None
    """A profile whose solver also tries when an answer is not `sure`. The likelier answer stands."""
    toolkit: Path | None = None
    """A toolkit's folder, whose functions the session gets."""
    attempts: PositiveInt | Literal["auto"] = 1
    """At most this many attempts a task. `auto` gives disputed tasks up to 10."""
    all_attempts: bool = False
    """Make every attempt, even once the vote is settled."""
    weigh: bool = False
    """An answer's vote counts as much as its `probability`."""
    time_limit: Duration | None = None
    """The time for the whole run, such as `2h`."""
    scheduler: str | None = None
    """The address of a Dask scheduler that runs the attempts."""
    records: Path | None = None
    """Where traces and votes go. By default, `.records` in the output folder."""
    vision_model: str | None = None
    """Describes the plots of `explore`. By default the model itself, if `vision` is on."""
    vision_api_base: str | None = None
    """Its server. By default, that of `api_base`, with its key."""
    vision_api_key: SecretStr | None = None
    """The key for `vision_api_base`."""


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise HarnessError(f"{path} does not exist; give the path of a TOML file of settings.") from None
    except ValueError as error:
        raise HarnessError(f"{path} is not valid TOML: {error}.") from None


def read_settings(path: Path) -> dict[str, Any]:
    return anchored({name.replace("-", "_"): value for name, value in read_toml(path).items()}, path.parent)


def anchored(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """With relative paths taken from `folder`. A name that may be a hub's is a path only if it is there."""
    found = dict(values)
    for name, value in values.items():
        if isinstance(value, str | Path) and value and name in PATHS | NAMES_OR_PATHS:
            prefix = LOCAL if name == "model" else ""
            path = Path(
                os.path.normpath(folder.absolute() / Path(str(value).removeprefix(prefix)).expanduser())
            )
            is_built_in = name in ("profile", "fall_back_to") and str(value) in (
                each.name for each in BUILT_IN.iterdir()
            )
            if name in PATHS or (str(value).startswith(prefix) and path.is_dir() and not is_built_in):
                found[name] = f"{prefix}{path}"
    return found


def gather(given: Mapping[str, object], config: Path | None) -> dict[str, object]:
    """What the user chose: `given` beats the environment, which beats the `config` file."""
    variables = COMPETITION_VARIABLES | {f"HARNESS_{name.upper()}": name for name in Settings.model_fields}
    environment = {name: os.environ[variable] for variable, name in variables.items() if os.getenv(variable)}
    layers = [read_settings(config) if config else {}, environment, given]
    return {
        name.replace("-", "_"): value
        for layer in layers
        for name, value in layer.items()
        if value is not None
    }


def validate(values: Mapping[str, object]) -> Settings:
    own = values.get("model") if hasattr(values.get("model"), "complete") else None
    try:
        settings = Settings.model_validate(
            values if own is None else {**values, "model": OWN + type(own).__name__}
        )
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            nearest = ", ".join(difflib.get_close_matches(name, Settings.model_fields, cutoff=0.3))
            raise HarnessError(f"There is no setting {name}; the nearest are {nearest or 'none'}.") from None
        shown = "" if name in PRIVATE else f" {values[name]!r}"
        reason = fault["msg"].removeprefix("Value error, ").lower()
        raise HarnessError(f"The value{shown} does not fit the setting {name}: {reason}.") from None
    if settings.api_base and "model" not in values:
        raise HarnessError("A server is named but no model; add --model NAME, or set MODEL_NAME.")
    if own is not None and settings.reply_cache:
        raise HarnessError("A reply cache cannot tell your own models apart; leave out reply_cache.")
    settings._own_model = own
    return settings
