"""A task's files in; one typed SQLite database and a profile of each table out."""

from harness.loaders.loading import Loaded, load
from harness.loaders.sources import Source, discover

__all__ = ["Loaded", "Source", "discover", "load"]
