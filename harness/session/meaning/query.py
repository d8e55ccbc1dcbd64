"""A parsed query that takes pointed edits. All that no edit touches keeps its own text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from sqlglot import exp

from harness.data.catalog import Entry
from harness.session.meaning.evidence import Evidence
from harness.session.meaning.kinds import NUMBERS, Kinds
from harness.session.meaning.names import Names
from harness.session.meaning.notes import Cause, QueryNote
from harness.session.meaning.syntax import bare, parse, span
from scouting.notation.names import quote

ATOMS = (exp.Column, exp.Literal, exp.Paren, exp.Subquery, exp.Anonymous, exp.Cast, exp.Case, exp.Window)

Rule = Callable[["Query", exp.Expr], None]
Rules = Mapping[type[exp.Expr], Sequence[Rule]]


class Query:
    def __init__(self, sql: str, evidence: Evidence) -> None:
        if not (tree := parse(sql)):
            raise ValueError("not a query")
        self.sql = sql
        self.tree = tree
        self.evidence = evidence
        self.names = Names(evidence)
        self.kind = Kinds(self.names, evidence)
        self.notes: list[QueryNote] = []
        self.suspects: list[tuple[str, QueryNote]] = []
        """Other queries, each with the note that is due if its result differs."""
        self._edits: dict[int, str] = {}

    @cached_property
    def nodes(self) -> list[exp.Expr]:
        """Each after all of its parts."""
        return list(self.tree.dfs())[::-1]

    def apply(self, *rules: Rules) -> None:
        for node in self.nodes:
            for rule in (rule for some in rules for rule in some.get(type(node), ())):
                rule(self, node)

    def written(self, node: exp.Expr) -> str:
        return self.sql[slice(*span(node))]

    def text(self, node: exp.Expr) -> str:
        """With the edits so far."""
        return self._edits.get(id(node)) or self._spliced(node, *span(node), naming=False)

    def atom(self, node: exp.Expr) -> str:
        """Fit to stand beside any operator."""
        return self.text(node) if isinstance(node, ATOMS) else f"({self.text(node)})"

    def edit(
        self,
        node: exp.Expr,
        text: str,
        cause: Cause | None,
        within: exp.Expr | None = None,
        doubt: bool = False,
    ) -> None:
        """The text must bind as tightly as the node did. The note shows `within`, or else the node."""
        if text == self.text(node):
            return
        self._edits[id(node)] = text
        if cause:
            shown = within or node
            earlier = [note for note in self.notes if note.written == self.written(shown)]
            self.notes = [note for note in self.notes if note not in earlier]
            doubted = next((note.cause for note in earlier if note.doubtful), None)
            note = QueryNote(doubted or cause, self.written(shown), self.text(shown), doubt or bool(doubted))
            self.notes.append(note)

    def doubt(self, node: exp.Expr, cause: Cause, detail: str = "") -> None:
        self.notes.append(QueryNote(cause, self.written(node), doubtful=True, detail=detail))

    def suspect(self, node: exp.Expr, text: str, cause: Cause) -> None:
        """Another reading, which is no likelier than SQLite's."""
        start, end = span(node)
        note = QueryNote(cause, self.written(node), doubtful=True)
        self.suspects.append((self.sql[:start] + text + self.sql[end:], note))

    def take(self) -> tuple[str, list[QueryNote]]:
        """The edited query and its notes. The query is then as it was written, and takes other edits."""
        taken = self._spliced(self.tree, 0, len(self.sql), naming=True), self.notes
        self._edits, self.notes = {}, []
        return taken

    def string(self, node: exp.Expr) -> str | None:
        """The value of a text constant, which SQLite also takes in double quotes."""
        node = bare(node)
        is_text = node.is_string or (self.is_double_quoted(node) and self.names.origin(node) is node)
        return node.name if is_text else None

    def is_double_quoted(self, node: exp.Expr) -> bool:
        return isinstance(node, exp.Column) and not node.table and self.written(node).startswith('"')

    def entry(self, node: exp.Expr) -> Entry | None:
        column = self.names.stored(node)
        return self.evidence.entry(column) if column else None

    def spelling(self, node: exp.Expr) -> str | None:
        """SQL for the source's text of a cell, if the node is a respelt column straight from its table."""
        source, entry = self.names.source_of(bare(node)), self.entry(node)
        return entry.spelling(source.alias) if source and source.table and entry and entry.respelt else None

    def is_epoch(self, node: exp.Expr) -> bool:
        """Whether it is a column of Unix times, in seconds or milliseconds."""
        column = self.names.stored(node)
        sample = self.evidence.sample(column) if column and self.kind(node) in NUMBERS else []
        return bool(sample) and all(10**8 <= value < 10**10 or 10**11 <= value < 10**13 for value in sample)

    def _spliced(self, node: exp.Expr, start: int, end: int, naming: bool) -> str:
        pieces = []
        for part, text in sorted(self._edited_parts(node, naming), key=lambda pair: span(pair[0])):
            pieces += [self.sql[start : span(part)[0]], text]
            start = span(part)[1]
        return "".join([*pieces, self.sql[start:end]])

    def _edited_parts(self, node: exp.Expr, naming: bool) -> Iterator[tuple[exp.Expr, str]]:
        """With `naming`, an edited output keeps the name that SQLite would have given it."""
        if id(node) in self._edits:
            yield node, self._edits[id(node)]
            return
        for part in node.iter_expressions() if self._edits else ():
            edited = list(self._edited_parts(part, naming))
            is_output = isinstance(node, exp.Select) and part.arg_key == "expressions"
            if edited and naming and is_output and not isinstance(part, exp.Alias):
                name = part.name if isinstance(part, exp.Column) else self.written(part)
                yield part, f"{self.text(part)} AS {quote(name)}"
            else:
                yield from edited
