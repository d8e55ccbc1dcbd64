"""Errors that the user can fix."""


class RunError(Exception):
    """A run folder, record or gold file that cannot be used. Its message names the cause and the remedy."""
