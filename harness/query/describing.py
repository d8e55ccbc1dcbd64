"""What a query computes, in one plain sentence. It is made from the query, never by a model."""

from sqlglot import exp

from harness.query.provenance import parse
from harness.session.meaning.syntax import bare, call_name

AGGREGATES = {
    "sum": "total",
    "total": "total",
    "avg": "average",
    "median": "median",
    "min": "lowest",
    "max": "highest",
}
_CALLS = AGGREGATES | {
    "year": "year of",
    "quarter": "quarter of",
    "month": "month of",
    "length": "length of",
    "date": "day of",
}
_OPERATORS: dict[type[exp.Expr], str] = {
    **{
        exp.EQ: "is",
        exp.NEQ: "is not",
        exp.GT: "is above",
        exp.LT: "is below",
        exp.Is: "is",
        exp.Like: "is like",
    },
    **{exp.GTE: "is at least", exp.LTE: "is at most", exp.And: "and", exp.Or: "or"},
    **{exp.Add: "plus", exp.Sub: "minus", exp.Mul: "times", exp.Div: "divided by"},
    **{exp.Union: "together with", exp.Intersect: "if also among", exp.Except: "except for"},
}


def describe(query: str) -> str:
    """Empty unless it is one query."""
    if not (tree := parse(query)):
        return ""
    text = in_words(tree)
    return f"{text[0].upper()}{text[1:]}." if text.startswith(("the ", "each ", "every")) else f"The {text}."


def in_words(node: exp.Expr) -> str:
    match node:
        case exp.Select():
            return _select(node)
        case exp.Paren() | exp.Subquery():
            return f"({in_words(node.this)})"
        case exp.Alias() | exp.Cast() | exp.Collate():
            return in_words(node.this)
        case _ if node.is_star:
            return "every column"
        case exp.Column():
            return node.name
        case exp.Null():
            return "missing"
        case exp.Not():
            text = in_words(node.this)
            is_plain = isinstance(bare(node.this), exp.Predicate) and " is " in text
            return text.replace(" is ", " is not ", 1) if is_plain else f"it is false that {text}"
        case exp.In():
            among = (
                in_words(node.args["query"]) if node.args.get("query") else _listed(node.expressions, "or")
            )
            return f"{in_words(node.this)} is {'among ' * bool(node.args.get('query'))}{among}"
        case exp.Between():
            return (
                f"{in_words(node.this)} is from {in_words(node.args['low'])} to {in_words(node.args['high'])}"
            )
        case exp.Distinct():
            return f"different values of {_listed(node.expressions)}"
        case exp.Binary() | exp.SetOperation() if type(node) in _OPERATORS:
            operator = _OPERATORS[type(node)].replace("is", "is not" if node.args.get("negate") else "is", 1)
            return f"{in_words(node.this)} {operator} {in_words(node.expression)}"
    return _call(node)


def _call(node: exp.Expr) -> str:
    name, arguments = call_name(node), node.expressions
    if name == "count":
        is_rows = not arguments or arguments[0].is_star or isinstance(arguments[0], exp.Literal)
        known = "" if is_rows or isinstance(arguments[0], exp.Distinct) else "rows with "
        return f"the number of {known}{'rows' if is_rows else in_words(arguments[0])}"
    if name == "sum" and len(arguments) == 1 and isinstance(bare(arguments[0]), exp.Predicate):
        return f"the number of rows where {in_words(arguments[0])}"
    if name == "round" and arguments:
        return f"{in_words(arguments[0])}, rounded"
    if name in _CALLS and len(arguments) == 1:
        said = in_words(arguments[0])
        is_doubled = name == "sum" and said.lower().startswith(_CALLS[name])
        return f"the {'sum of' if is_doubled else _CALLS[name]} {said}"
    return node.sql(dialect="sqlite")


def _select(select: exp.Select) -> str:
    parts, outputs = select.args, select.expressions

    def key(node: exp.Expr) -> exp.Expr:
        named = {output.alias.lower(): output for output in outputs if output.alias}
        named |= {str(number): output for number, output in enumerate(outputs, 1)}
        return bare(
            named.get(node.name.lower(), node) if isinstance(node, exp.Column | exp.Literal) else node
        )

    keys = list(map(key, parts["group"].expressions)) if parts.get("group") else []
    shown = [output for output in outputs if bare(output) not in keys] or outputs
    text = _listed(shown) + ", without repeats," * bool(parts.get("distinct"))
    if sources := [part.this for part in [parts.get("from_"), *(parts.get("joins") or [])] if part]:
        names = (source.name if isinstance(source, exp.Table) else in_words(source) for source in sources)
        text += f" in {' joined with '.join(names)}"
    if where := parts.get("where"):
        text += f" where {in_words(where.this)}"
    if keys:
        text += f", for each {_listed(keys).removeprefix('the ')}"
    if having := parts.get("having"):
        text += f" for which {in_words(having.this)}"
    if order := parts.get("order"):
        terms = (
            in_words(key(term.this)) + " from the top" * bool(term.args.get("desc"))
            for term in order.expressions
        )
        text += f", sorted by {' and then '.join(terms)}"
    if limit := parts.get("limit"):
        after = f" after {in_words(parts['offset'].expression)}" if parts.get("offset") else ""
        text += f", keeping the first {in_words(limit.expression)}{after}"
    for common in parts["with_"].expressions if parts.get("with_") else []:
        text += f"; {common.alias} is {in_words(common.this)}"
    return text


def _listed(nodes: list[exp.Expr], last: str = "and") -> str:
    *most, final = list(map(in_words, nodes)) or ["nothing"]
    return f"{', '.join(most)} {last} {final}" if most else final
