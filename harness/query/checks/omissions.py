"""What a question says and its query does not. Only where the query is the whole computation."""

import re

from harness.query.checks.work import Work
from harness.query.question import cues, is_understood

# A cue, the SQL of which some must then appear, and the doubt if none does.
EXPECTED = [
    ("average", r"avg|average|mean|median|/", "an average is asked for, and none is taken"),
    ("extreme", r"limit|max\(|min\(", "an extreme is asked for, and none is picked"),
    ("negation", r"\bnot\b|!=|<|>|except|null|= 0", "something is to be left out, and nothing is"),
    ("threshold", r"<|>|between|having", "a threshold is given, and nothing is compared"),
    ("pattern", r"where|having", "a pattern is given, and nothing is filtered"),
    (
        "share",
        r"/|percent|ratio|proportion|share|fraction|rate",
        "a share is asked for, and nothing is divided",
    ),
]
NAMED = [(r"\bmax(imum)?\b", r"max|desc"), (r"\bmin(imum)?\b", r"min|order by")]


def omissions(work: Work) -> list[str]:
    question, view = work.context.question, work.context.view
    cell = work.cells[-1]
    numbers = re.findall(r"(?<![\w.,-])\d+(?![\w,]|\.\d| decimal| million| thousand|%)", question)
    values = {values[0] for match in view.matches for values in match.columns.values() if values}
    longest = [value for value in values if not any(value != other and value in other for other in values)]
    given = [*numbers, *sorted(longest)]
    if "sql(" not in cell.code:  # a call of a toolkit's function
        return [
            f"the question's {item} is not used" for item in given if item.lower() not in cell.code.lower()
        ]
    asks = cues(question) if is_understood(question) else set()
    written = " ".join(cell.queries).lower()
    found = [doubt for cue, sql, doubt in EXPECTED if cue in asks and not re.search(sql, written)]
    if any(re.search(word, question.lower()) and not re.search(sql, written) for word, sql in NAMED):
        found.append("a minimum or maximum is asked for, and is not taken")
    unused = [item for item in given if item.lower().replace("'", "''") not in written]
    return found + [f"the question's {item} is not used" for item in unused]
