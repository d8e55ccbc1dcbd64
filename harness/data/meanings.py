"""How near a text is in meaning to each table. The tables' embeddings are cached."""

import logging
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
    """Empty without an embedding model. One that has failed is not tried again."""
    import numpy as np

    summaries, name = {table.name: summary(table) for table in briefing.entries}, settings.embedding_model
    if (
        len(summaries) < LEAST_TABLES
        or name in _failed
        or not text.strip()
        or not (embed := embedder(settings))
    ):
        return {}

    def build(folder: Path) -> None:
        np.save(folder / VECTORS, np.array(embed(list(summaries.values())), np.float32))

    try:
        key = fingerprint.of_value([name, list(summaries.values())])
        hold = upkeep.entry(settings.cache / "documents" / key, [VECTORS], build, settings)
        tables, asked = np.load(hold.folder / VECTORS), np.array(embed([text])[0])
    except ProseError as error:
        _failed.add(name)
        log.warning(f"Tables are ranked by their words alone, since {error}.")
        return {}
    cosines = tables @ asked / (np.linalg.norm(tables, axis=1) * np.linalg.norm(asked) + 1e-9)
    return dict(zip(summaries, np.round(cosines, 4).tolist(), strict=True))
