"""Files of a model on the Hugging Face hub."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from prose.errors import ProseError


def is_here(model: str, files: Sequence[str]) -> bool:
    from huggingface_hub import errors, try_to_load_from_cache

    with suppress(errors.HFValidationError):  # fetching it says so
        return all(isinstance(try_to_load_from_cache(model, name), str) for name in files)
    return False


def fetch(model: str, needed: Sequence[str], optional: Sequence[str] = ()) -> Path:
    """The folder with these files. Once it has those that are needed, no network is used.

    They are asked for by name, since a mirror of the hub may list no files.
    """
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        if is_here(model, needed):
            paths = [try_to_load_from_cache(model, name) for name in needed]
        else:
            for name in optional:
                with suppress(errors.EntryNotFoundError):
                    hf_hub_download(model, name)
            paths = [hf_hub_download(model, name) for name in needed]
    except Exception as error:  # the hub's client raises its own errors, httpx's, OSError and ValueError
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].partition(". ")[0].rstrip(".")
        raise ProseError(
            f"the model {model} could not be downloaded ({cause}); check its name and the network, "
            "or name a folder"
        ) from None
    return Path(str(paths[0])).parents[needed[0].count("/")]
