"""Running one cell as a notebook would, in a namespace that lasts."""

import ast
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from harness.session import labels
from harness.session.check import HELPERS, check, drop_needless_imports
from harness.session.helpers import Helpers
from harness.session.messages import Done, Figure
from harness.session.output import Output, Text, describe, shorten

ROOM_TO_GO_ON = 48 << 20
TOO_SLOW = "the cell ran past its time limit and was stopped. Variables are kept. Do less, or do it in SQL."
TOO_BIG = "the cell needed more memory than it may use. Variables are kept. Filter or aggregate in SQL first."
REBOUND = "Note: `{0}` is predefined, and has been restored. Give your own variable another name."


class TimeLimit(BaseException):
    """Not an `Exception`, so that a cell's `except Exception` lets it through."""


class Interrupts:
    """The harness signals, again and again, when a cell's time is up. Only the cell's code may be stopped."""

    def __init__(self) -> None:
        self.open = False
        self.fired = False

    def handle(self, *_: object) -> None:
        if self.open:
            self.fired = True
            raise TimeLimit(TOO_SLOW)

    @contextmanager
    def allowed(self, allow: bool) -> Iterator[None]:
        before, self.open = self.open, allow
        try:
            yield
        finally:
            self.open = before


interrupts = Interrupts()


@dataclass(frozen=True)
class Extension:
    """What a session has beyond the usual."""

    names: dict[str, object] = field(default_factory=dict)
    modules: frozenset[str] = frozenset()
    take_figures: Callable[[], list[Figure]] = list
    readable: list[Path] = field(default_factory=list)


class Interpreter:
    def __init__(self, helpers: Helpers, output_chars: int, extension: Extension) -> None:
        self._helpers = helpers
        self._extension = extension
        self._figures: list[Figure] = []
        self._output_chars = output_chars
        self._predefined = {"pd": pd, "np": np, **{name: getattr(helpers, name) for name in HELPERS}}
        self._predefined |= extension.names
        self._namespace = {
            "__name__": "__main__",
            "__helpers__": helpers,
            "__show_text__": _show_text,
            labels.HOOK: labels.labelling,
            "display": print,
            "exit": sys.exit,
            **self._predefined,
        }
        self._sources: dict[str, list[str]] = {}

    def run(self, code: str) -> Done:
        output = Output(self._output_chars)
        with redirect_stdout(output), redirect_stderr(output):
            self._figures, self._helpers.answer_query = [], None
            if error := self._attempt(code):
                with suppress(Exception):  # Half-drawn figures must not pass to the next cell.
                    self._extension.take_figures()
        # The error and the notes come last and have their own room, so no flood of output hides them.
        ending = shorten("\n".join(filter(None, [error, *self._restore()])), self._output_chars // 2)
        printed = output.text(self._output_chars - len(ending) - bool(ending)).rstrip("\n")
        shown = "\n".join(filter(None, [printed, ending]))
        helpers = self._helpers
        return Done(
            shown,
            bool(error),
            helpers.take_queries(),
            self._figures,
            helpers.answer_query,
            helpers.take_notes(),
            helpers.missing,
        )

    def _attempt(self, code: str) -> str | None:
        """Run the code, and return what went wrong."""
        file = f"<cell {len(self._sources) + 1}>"
        self._sources[file] = code.split("\n")
        interrupts.fired = False
        try:
            tree = ast.parse(code, file)
            for note in drop_needless_imports(tree, self._extension.modules):
                print(note)
            if refusal := check(tree, self._extension.modules):
                return refusal
            with interrupts.allowed(True):
                self._execute(tree, file)
                self._figures = self._extension.take_figures()
        except SystemExit as stop:
            if stop.code:
                return describe(stop, self._sources)
            print("SystemExit: the cell ended here. The session goes on.")
        except BaseException as error:  # Whatever the model's code raises is an observation.
            if interrupts.fired:  # SQLite, for one, turns the interruption into an error of its own.
                error = TimeLimit(TOO_SLOW).with_traceback(error.__traceback__)
            elif isinstance(error, MemoryError):
                traceback.clear_frames(error.__traceback__)
                bytes(ROOM_TO_GO_ON)  # Raises if variables hold all the memory: only a restart helps then.
                error = MemoryError(TOO_BIG).with_traceback(error.__traceback__)
            return describe(error, self._sources)
        return None

    def _execute(self, tree: ast.Module, file: str) -> None:
        last = tree.body[-1] if tree.body else None
        if isinstance(last, ast.Expr):
            tree.body.pop()
        if not self._extension.names:  # A notebook's cells must also run in Jupyter.
            _wire_helpers(tree, last)
        exec(compile(tree, file, "exec"), self._namespace)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), file, "eval"), self._namespace)
            if value is not None:
                print(value if isinstance(value, str) and "\n" in value else repr(value))

    def _restore(self) -> list[str]:
        rebound = [name for name, value in self._predefined.items() if self._namespace.get(name) is not value]
        self._namespace.update(self._predefined)
        return [REBOUND.format(name) for name in rebound]


def _wire_helpers(tree: ast.Module, last: ast.stmt | None) -> None:
    """Make `sql = "..."; sql(sql)` call the helper, and a bare `schema()` show its text on any line.

    The labels that the cell chooses are watched too, for `write_answer`.
    """
    nodes = [*ast.walk(tree), *(ast.walk(last) if isinstance(last, ast.Expr) else [])]
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for node in nodes:
        labels.wire(node)
        match node:
            case ast.Expr(value=ast.Call(func=ast.Name(id="schema" | "prose_helper"))) if node is not last:
                shown = ast.Call(ast.Name("__show_text__", ast.Load()), [node.value], [])
                node.value = ast.fix_missing_locations(ast.copy_location(shown, node))
            case ast.Call(func=ast.Name(id=name)) if name in HELPERS and name in assigned:
                helper = ast.Attribute(ast.Name("__helpers__", ast.Load()), name, ast.Load())
                node.func = ast.fix_missing_locations(ast.copy_location(helper, node.func))


def _show_text(value: object) -> None:
    if isinstance(value, Text):
        print(value)
