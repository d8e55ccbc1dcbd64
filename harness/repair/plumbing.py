"""Code that opens the database itself, or defines the helpers anew, is made to use the real ones."""

import ast
from contextlib import suppress

from harness.repair.names import HELPERS
from harness.repair.syntax import MAX_CODE

ROWS = "sql({}).itertuples(index=False, name=None)"
FETCHES = {"fetchall": "list({})", "fetchone": "next({}, None)"}
SIGNS = ("sqlite3", "read_sql", "def sql", "def write_answer")


def own_plumbing(code: str) -> str:
    """Unchanged unless nothing of the model's own connection is then left."""
    if len(code) <= MAX_CODE and any(sign in code for sign in SIGNS) and ":memory:" not in code:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            before, mender = ast.unparse(tree := ast.parse(code)), _Mender()
            tree.body = [s for s in tree.body if not (isinstance(s, ast.FunctionDef) and s.name in HELPERS)]
            tree = ast.parse(after := ast.unparse(ast.fix_missing_locations(mender.visit(tree))))
            used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
            if after != before and "sql" in used and used.isdisjoint({"sqlite3", *mender.connections}):
                return code if before.replace("import sqlite3\n", "") == after else after
    return code


class _Mender(ast.NodeTransformer):
    """A cursor becomes an iterator over the rows of the query that it last ran."""

    def __init__(self) -> None:
        self.connections: set[str] = set()
        self.cursors: set[str] = set()

    def visit_Import(self, node: ast.Import) -> ast.AST | None:
        return None if [(alias.name, alias.asname) for alias in node.names] == [("sqlite3", None)] else node

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) if _connects(node.value):
                self.connections.add(name)
            case ast.Assign(targets=[ast.Name(id=name)]) if _method(node.value, self.connections) == "cursor":
                self.cursors.add(name)
            case _:
                return self.generic_visit(node)
        return None

    def visit_With(self, node: ast.With) -> ast.AST | list[ast.stmt]:
        match node.items:
            case [ast.withitem(context_expr=opened, optional_vars=ast.Name(id=name))] if _connects(opened):
                self.connections.add(name)
                self.generic_visit(node)
                return node.body
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        if _method(node.value, self.connections | self.cursors) in ("close", "commit"):
            return None
        match node.value:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="execute"), args=[query]) if (
                name in self.cursors
            ):
                return ast.parse(f"{name} = {ROWS.format(ast.unparse(query))}").body[0]
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(func=ast.Attribute(attr="read_sql" | "read_sql_query"), args=[query, *others]):
                if len(others) + len(node.keywords) < 2 and all(each.arg == "con" for each in node.keywords):
                    return _expression(f"sql({ast.unparse(query)})")
            case ast.Call(args=[query]) if _method(node, self.connections | self.cursors) == "execute":
                return _expression(ROWS.format(ast.unparse(query)))
            case ast.Call(func=ast.Attribute(value=owner, attr=fetch)) if fetch in FETCHES:
                return _expression(FETCHES[fetch].format(ast.unparse(owner)))
        return node


def _connects(node: ast.expr) -> bool:
    return _method(node, {"sqlite3"}) == "connect"


def _method(node: ast.expr, owners: set[str]) -> str:
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr=name)) if owner in owners:
            return name
    return ""


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
