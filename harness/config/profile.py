"""A profile is data about a kind of model: a folder of prompt files and a settings.toml."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import prose
from harness.config import settings as settings_module
from harness.config import toolkit as toolkits
from harness.config.errors import HarnessError
from harness.config.settings import DEFAULT_MODEL, Settings, read_toml
from runs import fingerprint

if TYPE_CHECKING:
    from jinja2 import Template

BUILT_IN = Path(__file__).parent / "prompts"
FALLBACKS = [Path(prose.__file__).parent / "prompts", BUILT_IN / "generic"]
SETTINGS_FILE = "settings.toml"


@dataclass(frozen=True)
class Profile:
    name: str
    folder: Path
    prompts: dict[str, str]
    """The text of each prompt file: the folder's own, else the generic one."""
    toolkit: toolkits.Toolkit | None = None

    def with_toolkit(self, toolkit: toolkits.Toolkit | None) -> "Profile":
        return replace(self, toolkit=toolkit)

    def render(self, prompt: str, **variables: object) -> str:
        from jinja2 import TemplateError

        try:
            return _template(self.prompts[f"{prompt}.jinja"]).render(variables).strip()
        except TemplateError as error:
            raise PromptError(f"The prompt {self.folder / prompt}.jinja is broken: {error}.") from None

    def say(self, situation: str, points: list[str] | None = None) -> str:
        return self.render("feedback", situation=situation, points=points or [])

    def fingerprints(self) -> dict[str, str]:
        own = {name: fingerprint.of_text(text) for name, text in self.prompts.items()}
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
    files = (read_toml(each / SETTINGS_FILE) for each in _lineage(folder))
    return {name: value for file in files for name, value in file.items() if name not in ("match", "extends")}


def _matching(model: str) -> str:
    """The longest match wins."""
    parts = [
        (part, name)
        for name, folder in _built_in().items()
        for part in read_toml(folder / SETTINGS_FILE).get("match", [])
    ]
    return max(((len(part), name) for part, name in parts if part in model.lower()), default=(0, "generic"))[
        1
    ]


def configure(given: Mapping[str, object], config: Path | None = None) -> tuple[Settings, Profile]:
    """The settings in force, and the profile that supplied the defaults."""
    chosen = settings_module.gather(given, config)
    profile = open_profile(str(chosen.get("profile") or _matching(str(chosen.get("model", DEFAULT_MODEL)))))
    settings = settings_module.validate(_defaults(profile.folder) | chosen | {"profile": profile.name})
    return settings, profile.with_toolkit(toolkits.read(settings.toolkit) if settings.toolkit else None)
