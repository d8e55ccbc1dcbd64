"""A grammar of the calls worth writing. A value is from the question, or a constant of an example."""

import ast
import json
import re
from collections.abc import Iterator

from harness.config.toolkit import Toolkit
from harness.query.focus import is_named
from harness.query.linking import numbers
from harness.solvers.toolkit_use import fitness
from scouting.relevance import terms

NEARLY_AS_FIT = 0.7
MOST_KEYWORDS = 63
"""The grammar keeps a bit for each that has been written."""


def grammar(toolkit: Toolkit, question: str, narrow: bool) -> str:
    """One call with keywords, in Lark's syntax.

    A small model may fill in every parameter that it is offered. So a doubted call is followed by one
    from a `narrow` grammar, with only the fittest functions and the parameters that the question calls for.
    """
    functions = _fittest(toolkit, question) if narrow else toolkit.functions
    chunks = re.findall(r"[A-Za-z\d]+|.", re.sub(r'["\\\s]', " ", question)) or [" "]
    calls = " | ".join(f'"{function.name}(" call{n} ")"' for n, function in enumerate(functions))
    return "\n".join(
        [
            f'start: "```python\\nwrite_answer(" ({calls}) ")\\n```"',
            *(
                rule
                for n, each in enumerate(functions)
                for rule in _rules(toolkit, each, n, question, narrow)
            ),
            f"number: {' | '.join(map(json.dumps, sorted(numbers(question) or ['0'])))}",
            'flag: "True" | "False"',
            'TEXT: "\\"" PART "\\""',
            f"PART: %regex {json.dumps({'substring_chunks': chunks}, ensure_ascii=False)}",
        ]
    )


def misfits(toolkit: Toolkit, question: str, code: str) -> Iterator[str]:
    """Where a call departs from what the question's words point at."""
    for function in toolkit.functions:
        if f"{function.name}(" in code:
            if function.name not in {each.name for each in _fittest(toolkit, question)}:
                yield f"another function fits the question better than {function.name}"
            needed, optional = _parameters(toolkit, function, question, narrow=True)
            for each in [*function.args.args, *function.args.kwonlyargs]:
                is_passed = re.search(rf"\b{each.arg}=", code)
                if is_passed and each not in [*needed, *optional]:
                    yield f"the question does not call for {each.arg}"


def _fittest(toolkit: Toolkit, question: str) -> list[ast.FunctionDef]:
    fit = {function: fitness(toolkit, function, question) for function in toolkit.functions}
    return [each for each in fit if fit[each] >= NEARLY_AS_FIT * max(fit.values())]


def _parameters(
    toolkit: Toolkit, function: ast.FunctionDef, question: str, narrow: bool
) -> tuple[list[ast.arg], list[ast.arg]]:
    """Those that must be passed, and those that may be."""
    signature = function.args
    defaults = [
        *[None] * (len(signature.args) - len(signature.defaults)),
        *signature.defaults,
        *signature.kw_defaults,
    ]
    parameters = dict(zip([*signature.args, *signature.kwonlyargs], defaults, strict=True))
    named = [each for each in parameters if is_named(each.arg, terms(question))]
    needed = [each for each, default in parameters.items() if default is None or (narrow and each in named)]
    optional = [each for each in parameters if each not in needed]
    optional = [each for each in optional if not narrow or _is_hinted(toolkit, function, each.arg, question)]
    return needed, optional


def _rules(toolkit: Toolkit, function: ast.FunctionDef, n: int, question: str, narrow: bool) -> Iterator[str]:
    """Its keywords in any order, each at most once, and all that are needed."""
    needed, optional = _parameters(toolkit, function, question, narrow)
    offered = [*needed, *optional][:MOST_KEYWORDS]
    if not offered:
        yield f'call{n}: ""'
        return
    yield f"call{n}: keyword{n}::0x0" + ' | ""' * (not needed)
    yield f"keyword{n}::_ : " + " | ".join(
        f'"{each.arg}=" value{n}_{bit} more{n}::set_bit({bit}) %if bit_clear({bit})'
        for bit, each in enumerate(offered)
    )
    whole = f" %if is_ones([0:{len(needed)}])" * bool(needed)
    yield f'more{n}::_ : ""{whole} | ", " keyword{n}::_ %if not(is_ones([0:{len(offered)}]))'
    yield from (f"value{n}_{bit}: {_values(toolkit, each)}" for bit, each in enumerate(offered))


def _is_hinted(toolkit: Toolkit, function: ast.FunctionDef, keyword: str, question: str) -> bool:
    """By a word of the keyword, of its line in the docstring, or of just those examples that pass it."""
    line = re.search(rf"(?m)^\W*{keyword}\b.*", ast.get_docstring(function) or "")
    examples = [example for example in toolkit.examples if f"{function.name}(" in example.code]
    passing = [terms(example.question) for example in examples if f"{keyword}=" in example.code]
    others = [terms(example.question) for example in examples if f"{keyword}=" not in example.code]
    telling = terms(line[0] if line else keyword) | (frozenset.intersection(*passing) if passing else set())
    return not telling.difference(*others).isdisjoint(terms(question))


def _values(toolkit: Toolkit, parameter: ast.arg) -> str:
    hint = ast.unparse(parameter.annotation) if parameter.annotation else ""
    kinds = {"number": r"\b(int|float)\b", "flag": r"\bbool\b", "TEXT": r"\bstr\b"}
    allowed = [kind for kind, pattern in kinds.items() if re.search(pattern, hint)] or list(kinds)
    literals = re.findall(r"'([^']*)'", hint) if "Literal" in hint else []
    constants = [*map(json.dumps, literals), *_constants(toolkit, parameter.arg)]
    one = " | ".join([*allowed, *sorted({json.dumps(constant) for constant in constants})])
    listed = f'"[" ({one}) (", " ({one}))~0..20 "]"'
    return listed if hint.startswith("list") else f"{one} | {listed}" if "list" in hint else one


def _constants(toolkit: Toolkit, keyword: str) -> Iterator[str]:
    """What the examples pass for it without taking it from their question."""
    for example in toolkit.examples:
        for given in re.findall(rf"""\b{keyword}=(?:"([^"\\]*)"|'([^'\\]*)'|(-?[\d.]+))""", example.code):
            if "".join(given) not in example.question:
                yield given[2] or json.dumps("".join(given), ensure_ascii=False)
