"""A task's files in; one typed SQLite database and a profile of each table out."""

from harness.data.loaders.loading import Loaded, load
from harness.data.loaders.sources import Source, discover

__all__ = ["Loaded", "Source", "discover", "load"]
