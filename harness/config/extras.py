"""The optional parts of an installation."""

from importlib.util import find_spec

from runs.errors import HarnessError

EXTRAS = {
    "video": ("av", "faster_whisper", "rapidocr", "safetensors"),
    "cluster": ("dask", "distributed"),
    "databases": ("sqlalchemy", "psycopg", "pymysql"),
    "explore": ("matplotlib", "nbformat", "sklearn", "statsmodels"),
}


def is_installed(name: str) -> bool:
    return all(map(find_spec, EXTRAS[name]))


def remedy(name: str) -> str:
    return f'in a clone, run pip install ".[{name}]"'


def require(name: str) -> None:
    if not is_installed(name):
        raise HarnessError(f"This needs the {name} extra; {remedy(name)}.")
