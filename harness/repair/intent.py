"""What passes between the stages of repair."""

from dataclasses import dataclass, replace
from typing import Literal, Self

Problem = Literal[
    "cut_off",  # the reply, or the code in it, stops part-way
    "repetition",  # it says the same thing over and over
    "empty",  # it holds nothing, or only reasoning
    "no_code",  # it holds only prose
    "no_arguments",  # it calls a tool without code
    "unknown_tool",  # it calls a tool that does not exist
]

Ending = Literal[
    "closed",  # the model marked the end of the code
    "open",  # no mark: the code itself must show that it is whole
    "cut",  # it stops inside a quoted value
]

UNNAMED = ""
"""The key of an argument that came without one."""


@dataclass(frozen=True)
class Intent:
    """A call that the model tried to make, however it was spelt."""

    name: str
    arguments: dict[str, object]
    rules: tuple[str, ...] = ()
    ending: Ending = "closed"

    def after(self, *rules: str) -> Self:
        """The same call, reached by way of `rules`."""
        return replace(self, rules=(*rules, *self.rules))


class Unrunnable(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
