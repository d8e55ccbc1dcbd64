"""Errors that the caller can fix."""


class ProseError(Exception):
    """A document that cannot be read, or a request that cannot be served. Its message says why."""
