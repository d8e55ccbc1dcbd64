"""How near texts are in meaning. The embeddings of what the data holds are cached."""

import logging
from collections.abc import Sequence
from pathlib import Path

from harness.config.settings import DataSettings
from harness.data import upkeep
from harness.data.documents import embedder
from prose.errors import ProseError
from runs import fingerprint
from scouting.briefing import Briefing
from scouting.relevance import summary

log = logging.getLogger("harness")

VECTORS = "vectors.npy"
LEAST_TABLES = 12
"""Among fewer, words alone choose well enough, and no model is loaded."""
_failed: set[str] = set()


def meanings(briefing: Briefing, text: str, settings: DataSettings) -> dict[str, float]:
    """For each table."""
    summaries = {table.name: summary(table) for table in briefing.entries}
    if len(summaries) < LEAST_TABLES or not text.strip():
        return {}
    found = cosines([text], list(summaries.values()), settings.embedding_model, settings)
    return dict(zip(summaries, found[0], strict=True)) if found else {}


def cosines(
    asked: Sequence[str], held: Sequence[str], model: str, settings: DataSettings
) -> list[list[float]]:
    """A row for each text of `asked`. Empty without the model. One that has failed is not tried again."""
    import numpy as np

    if model in _failed or not (asked and held and (embed := embedder(settings, model))):
        return []

    def build(folder: Path) -> None:
        np.save(folder / VECTORS, np.array(embed(held), np.float32))

    try:
        key = fingerprint.of_value([model, list(held)])
        hold = upkeep.entry(settings.cache / "documents" / key, [VECTORS], build, settings)
        sides = np.array(embed(asked)), np.load(hold.folder / VECTORS)
    except ProseError as error:
        _failed.add(model)
        log.warning(f"Tables are found by their words alone, since {error}.")
        return []
    ours, theirs = (side / (np.linalg.norm(side, axis=1, keepdims=True) + 1e-9) for side in sides)
    found: list[list[float]] = np.round(ours @ theirs.T, 4).tolist()
    return found
