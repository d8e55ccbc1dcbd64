"""The keys and values of a process's first prompts, on disk, so that the next process need not read them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.config.settings import ModelSettings
from harness.data import cache, upkeep
from runs import fingerprint

BLOCK = 64
MOST_BLOCKS = 32
"""That one process writes. A batch would fill the disk with tasks that never come again."""
FILE = "block.npy"


@dataclass
class Prefixes:
    model: str
    settings: ModelSettings
    written: int = 0

    def restore(self, prompt: list[int], known: int, buffers: NDArray[np.float32]) -> int:
        """Go on from the `known` tokens in `buffers`. Returns how many of the prompt's they now hold."""
        for end, folder in self._blocks(prompt):
            if end > known:
                if not (hold := cache.existing(folder)):
                    break
                buffers[..., end - BLOCK : end, :] = np.load(hold.folder / FILE, mmap_mode="r")
                known = end
        return known

    def keep(self, prompt: list[int], buffers: NDArray[np.float32]) -> None:
        for end, folder in self._blocks(prompt):
            if self.written >= MOST_BLOCKS or not self.settings.cache_mb:
                return
            if not folder.exists():
                self.written += 1
                with suppress(OSError, cache.CacheUnusable):  # a read-only cache only costs time
                    upkeep.entry(
                        folder, [FILE], partial(_save, buffers[..., end - BLOCK : end, :]), self.settings
                    )

    def _blocks(self, prompt: list[int]) -> Iterator[tuple[int, Path]]:
        key = self.model
        for end in range(BLOCK, len(prompt) + 1, BLOCK):
            key = fingerprint.of_value([key, prompt[end - BLOCK : end]])
            yield end, self.settings.cache / "prompts" / key


def _save(block: NDArray[np.float32], folder: Path) -> None:
    np.save(folder / FILE, block)
