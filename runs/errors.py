"""Errors that the user can fix."""


class HarnessError(Exception):
    """A mistake in the input or the set-up. Its message is one sentence with the cause and the remedy."""


class RunError(HarnessError):
    """A run folder, record or gold file that cannot be used."""
