"""A profile is data about a kind of model: a folder of prompt files and a settings.toml."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import prose
from harness.config import settings as settings_module
from harness.config import toolkit as toolkits
from harness.config.settings import BUILT_IN, SessionSettings, Settings, SolverSettings, read_toml
from runs import fingerprint
from runs.errors import HarnessError

if TYPE_CHECKING:
    from jinja2 import Template

FALLBACKS = [Path(prose.__file__).parent / "prompts", BUILT_IN / "generic"]
READING_PROMPTS = [path.name for path in FALLBACKS[0].glob("*.jinja")]
SETTINGS_FILE = "settings.toml"
SMALL_BELOW = 4e9
OF_A_SOLVER = {"max_tokens", *SolverSettings.model_fields.keys() - SessionSettings.model_fields.keys()}
OF_A_SOLVER -= {"seed", "attempt_timeout"}
OF_THE_MODEL = ("tools", "reasoning", "temperature", "top_p", "top_k", "presence_penalty")
"""What the user says of these holds for a second solver too."""


@dataclass(frozen=True)
class Profile:
    name: str
    folder: Path
    prompts: dict[str, str]
    """The text of each prompt file: the folder's own, else the generic one."""
    toolkit: toolkits.Toolkit | None = None
    fallback: "tuple[Profile, dict[str, Any]] | None" = None
    """The profile of `fall_back_to`, and the settings that it changes."""
    notes: str = ""
    """The user's own definitions."""
    used: set[str] = field(default_factory=set, compare=False)
    """The prompt files that have been rendered."""

    def watched(self) -> "Profile":
        return replace(self, used=set())

    def with_toolkit(self, toolkit: toolkits.Toolkit | None) -> "Profile":
        return replace(self, toolkit=toolkit)

    def render(self, prompt: str, **variables: object) -> str:
        from jinja2 import TemplateError

        self.used.add(f"{prompt}.jinja")
        try:
            return _template(self.prompts[f"{prompt}.jinja"]).render(variables).strip()
        except TemplateError as error:
            raise PromptError(f"The prompt {self.folder / prompt}.jinja is broken: {error}.") from None

    def say(self, situation: str, points: list[str] | None = None) -> str:
        return self.render("feedback", situation=situation, points=points or [])

    def texts(self) -> dict[str, str]:
        """All that shapes what the model is told, but for the toolkit."""
        second = self.fallback[0].prompts if self.fallback else {}
        notes = {"notes": self.notes} if self.notes else {}
        return self.prompts | {f"fallback {name}": text for name, text in second.items()} | notes

    def fingerprints(self) -> dict[str, str]:
        own = {name: fingerprint.of_text(text) for name, text in self.texts().items()}
        return own | (self.toolkit.fingerprints() if self.toolkit else {})

    def copy(self, out: Path) -> None:
        if out.exists() and any(out.iterdir()):
            raise HarnessError(f"{out} is not empty; name a new folder with --out.")
        out.mkdir(parents=True, exist_ok=True)
        for name, text in self.prompts.items():
            (out / name).write_text(text, encoding="utf-8")
        if "extends" in read_toml(self.folder / SETTINGS_FILE):
            import tomli_w

            (out / SETTINGS_FILE).write_text(tomli_w.dumps(_defaults(self.folder)), encoding="utf-8")
        else:
            (out / SETTINGS_FILE).write_bytes((self.folder / SETTINGS_FILE).read_bytes())


class PromptError(HarnessError):
    """A prompt file cannot be rendered. It stops the run, since every task would fail alike."""


@cache
def _template(text: str) -> "Template":
    from jinja2 import StrictUndefined, Template

    template: Template = Template(text, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return template


def _built_in() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(BUILT_IN.glob(f"*/{SETTINGS_FILE}"))}


def open_profile(name: str) -> Profile:
    folder = _built_in().get(name) or Path(name).resolve()
    if not (folder / SETTINGS_FILE).is_file():
        names = ", ".join(_built_in())
        raise HarnessError(
            f"There is no profile {name}; give one of {names}, or a folder with a {SETTINGS_FILE}."
        )
    files = [path for source in [*FALLBACKS, *_lineage(folder)] for path in sorted(source.glob("*.jinja"))]
    return Profile(name, folder, {path.name: path.read_text(encoding="utf-8-sig") for path in files})


def _lineage(folder: Path) -> list[Path]:
    """The built-in profile that this one extends, if any, and then itself."""
    if (base := read_toml(folder / SETTINGS_FILE).get("extends")) is None:
        return [folder]
    if base not in _built_in():
        raise HarnessError(f"{folder / SETTINGS_FILE} extends {base}; give one of {', '.join(_built_in())}.")
    return [*_lineage(_built_in()[base]), folder]


def _defaults(folder: Path) -> dict[str, object]:
    files = (settings_module.read_settings(each / SETTINGS_FILE) for each in _lineage(folder))
    return {name: value for file in files for name, value in file.items() if name not in ("match", "extends")}


def _matching(model: str, parameters: float | None) -> str:
    """The longest match of the name wins, among the profiles that suit the model's size."""
    is_small = None if parameters is None else parameters < SMALL_BELOW
    matches = [
        (len(part), name)
        for name, folder in _built_in().items()
        if is_small in (None, _defaults(folder).get("sql_only", False))
        for part in read_toml(folder / SETTINGS_FILE).get("match", [])
        if part in model.lower()
    ]
    return max(matches, default=(0, "small" if is_small else "generic"))[1]


def configure(
    given: Mapping[str, object],
    config: Path | None = None,
    size_of: Callable[[Settings], float | None] = lambda _: None,
) -> tuple[Settings, Profile]:
    """The settings in force, and the profile that supplied the defaults. `size_of` is the model's."""
    chosen = settings_module.gather(given, config)
    if not (name := chosen.get("profile")):
        so_far = settings_module.validate(chosen)
        name = _matching(so_far.model, size_of(so_far))
    profile = open_profile(str(name))
    settings = settings_module.validate(_defaults(profile.folder) | chosen | {"profile": profile.name})
    profile = replace(profile, notes=_text(settings.notes) if settings.notes else "")
    if settings.fall_back_to:
        other = replace(open_profile(settings.fall_back_to), notes=profile.notes)
        own = {name: value for name, value in chosen.items() if name in OF_THE_MODEL}
        changes = settings_module.validate(_defaults(other.folder) | own).model_dump(include=OF_A_SOLVER)
        profile = replace(profile, fallback=(other, changes | {"read_first": False}))
    return settings, profile.with_toolkit(toolkits.read(settings.toolkit) if settings.toolkit else None)


def _text(path: Path) -> str:
    from prose.errors import ProseError
    from prose.reading import decode

    try:
        return decode(path)
    except (OSError, ProseError) as error:
        cause = getattr(error, "strerror", error)
        raise HarnessError(f"Cannot read the notes in {path}: {cause}; give --notes a text file.") from None
