"""What runs, what is asked for again, and what is left alone."""

import ast
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.repair import Repair, repair
from harness.repair.syntax import literal
from runs.events import Call, Reply

GOOD = 'write_answer(sql("SELECT year FROM books"))'
DRAFT = 'write_answer(sql("SELECT 0"))'
QUERY = "SELECT year FROM books"


def xml(code):
    return (
        f"<tool_call>\n<function=python>\n<parameter=code>\n{code}\n</parameter>\n</function>\n</tool_call>"
    )


def fence(code, language="python"):
    return f"```{language}\n{code}\n```"


def tool(tool, /, **arguments):
    return Call(name=tool, arguments=json.dumps(arguments))


def repaired(content="", *calls, sql_is_answer=False, **fields):
    return repair(
        Reply(content=content, calls=list(calls), **fields), max_tokens=500, sql_is_answer=sql_is_answer
    )


@pytest.mark.parametrize(
    "content",
    [
        f"<think>{xml(DRAFT)} No.</think>{xml(GOOD)}",
        f"<think>\n<tool_call>\n<function=python>\n<parameter=code>\nsql('\n</think>\n{xml(GOOD)}",
        f"{fence(DRAFT)}\nNo.\n</think>\n{fence(GOOD)}",
        f"[THINK]{fence(DRAFT)}[/THINK]{GOOD}",
        f"<think>So:\n{xml(GOOD)}",
        f"<think>So:\n{xml(GOOD)}\n</think>",
        f"<|channel|>analysis<|message|>{fence(DRAFT)}<|end|><|start|>assistant<|channel|>commentary "
        f"to=functions.python <|constrain|>json<|message|>{json.dumps({'code': GOOD})}",
        f"Not this:\n{fence(DRAFT)}\nbut this:\n{xml(GOOD)}",
        f"The query\n{fence('SELECT 0', 'sql')}\nis run by\n{fence(GOOD)}",
        f"{fence(GOOD)}\nIt prints:\n{fence('1984', '')}\n{fence('Oslo (40)', 'text')}",
        f'A row is {{"name": "Emma", "code": "E1"}}\n{{"id": 1, "type": "novel"}}\n{fence(GOOD)}',
        f"The `<tool_call>` tag and {{braces: 'aside}}, here:\n{fence(GOOD)}",
        f"{xml(GOOD)}\n<tool_response>1984</tool_response>\n{xml(DRAFT)}",
        f"1. Run:\n   ```python\n   {GOOD}\n   ```",
        f"```python {GOOD}```",
        f"Here is the code:\n\n{GOOD}<|im_end|>",
        fence(f">>> {GOOD}\n1984"),
        fence(GOOD).replace("\n", "\r\n"),
        fence("write_answer(sql(“SELECT year FROM books”))"),
        f"<function=write_answer>\n<parameter=query>\n{QUERY}\n</parameter>\n</function>",
        f'[write_answer(query="{QUERY}")]',
        xml(GOOD) * 20,
        xml(GOOD).replace("<parameter", "parameter"),
        xml(GOOD).replace("parameter", "argument"),
        f"python\n{GOOD}",
        f"python({json.dumps({'code': GOOD})})",
        f"Code:\n{GOOD}\n\nThis lists the years.",
        xml(json.dumps(GOOD)),
        xml(f'{GOOD}"}}}}'),
        f'[python(code="{GOOD}")]',
        f'<tool_call>{{"name": "python" "arguments": {{"code": {GOOD}}}}}</tool_call>',
        f'<tool_call>"name": "python", "arguments": {json.dumps({"code": GOOD})}}}</tool_call>',
        f'<tool_call>{{"name": "python", "arguments": {{"code": "{GOOD}</tool_call>',
        f'<tool_call>\n{{"name": "python",\n<parameter=code>\n{GOOD}\n</parameter>',
        f"<tool_call><name>python</name><parameters><code>{GOOD}</code></parameters></tool_call>",
    ],
)
def test_the_call_that_was_meant_runs_alone(content):
    assert repaired(content).cells == [GOOD]


@pytest.mark.parametrize(
    ("call", "cell"),
    [
        *[
            (tool(name, code=GOOD), GOOD)
            for name in ("Python", "functions.python:0", "run_code", "", "calculator")
        ],
        (tool("python\n<parameter=code", code=GOOD), GOOD),
        (tool("python", description="Get (the) year", py=GOOD), GOOD),
        (tool("python", code=f"Here it is:\n{fence(GOOD)}\nThat is all."), GOOD),
        (tool("python", code=f'{GOOD}"}}'), GOOD),
        (tool("python", code=f"python\n{GOOD}"), GOOD),
        (tool("python", code='sql("""SELECT "a"""")'), 'sql("""SELECT "a\\"""")'),
        (tool("python", code="q = '''LIKE 'a%''''\nsql(q)"), "q = '''LIKE 'a%\\''''\nsql(q)"),
        (tool("python", code=QUERY), f'sql("{QUERY}")'),
        (tool("sql", query=QUERY), f'sql("{QUERY}")'),
        (tool("sql", code=GOOD), GOOD),
        (Call(name=GOOD, arguments="{}"), GOOD),
        (tool("python", code=f">\n{GOOD}"), GOOD),
        (tool("python", code=f"{GOOD}\n</parameter>\n</function>\nThat should do."), GOOD),
        (
            Call(name="python", arguments=r"""{"code": "x = 1\ny = r'C:\new\data'"}"""),
            "x = 1\n" + r"y = r'C:\new\data'",
        ),
        (tool("write_answer", df={"query": QUERY}), GOOD),
        (tool("write_answer", query="SELECT (1)"), 'write_answer(sql("SELECT (1)"))'),
        (tool("sql", query="SELECT sql('x')"), "sql(\"SELECT sql('x')\")"),
        (tool("execute_sql", statement=fence(QUERY, "sql")), f'sql("{QUERY}")'),
        (Call(name="sql", arguments=QUERY), f'sql("{QUERY}")'),
        (Call(name="schema"), "schema()"),
        (tool("schema", table=None), "schema()"),
        (tool("describe_table", name="books"), 'schema("books")'),
        (tool("write_answer", sql=QUERY), GOOD),
        (tool("write_answer", code=GOOD), GOOD),
        (tool("write_answer", df=f'sql("{QUERY}")'), GOOD),
        (tool("write_answer", df="result"), "write_answer(result)"),
        (tool("write_answer", df="df[['year']]"), "write_answer(df[['year']])"),
        (tool("write_answer", df="New York"), 'write_answer("New York")'),
        (tool("final_answer", answer="Emma"), 'write_answer("Emma")'),
        (tool("final_answer", answer="Emma (1815)"), 'write_answer("Emma (1815)")'),
        (tool("write_answer", value=0), "write_answer(0)"),
        (tool("write_answer", df=["a", "b"]), "write_answer(['a', 'b'])"),
        (
            tool("prose_helper", request="Who?", mode="table", columns="['a']", name="code"),
            'prose_helper(request="Who?", mode="table", columns=[\'a\'], name="code")',
        ),
    ],
)
def test_a_misnamed_call_or_a_helper_becomes_code(call, cell):
    got = repaired("", call)
    assert got.cells == [cell]
    assert got.rules


@pytest.mark.parametrize(
    ("got", "problem"),
    [
        (repaired("", tool("python", code=GOOD), finish_reason="length"), "cut_off"),
        (repaired("", tool("python", code=GOOD), completion_tokens=500), "cut_off"),
        (repaired(f"{xml(DRAFT)} No, rather", finish_reason="length"), "cut_off"),
        (
            repaired("", tool("python", code=DRAFT), Call(name="python", arguments='{"code": "x = 1')),
            "cut_off",
        ),
        (repaired("", Call(name="python", arguments=json.dumps({"code": f"{DRAFT}\n"})[:-2])), "cut_off"),
        (repaired("", Call(name="write_answer", arguments=f'{{"query": "{QUERY}')), "cut_off"),
        (repaired(f"```python\n{DRAFT}\n# and now the real"), "cut_off"),
        (repaired(f"```python\n{DRAFT}\nresul"), "cut_off"),
        (repaired(f'```python\nyears = sql("{QUERY}")\n'), "cut_off"),
        (repaired("<function=python>\n<parameter=code>\nimport re\n"), "cut_off"),
        (repaired(f"```python\n{DRAFT}\nfor row in rows:\n"), "cut_off"),
        (repaired(f"<function=write_answer>\n<parameter=query>\n{QUERY} WHERE id > 2"), "cut_off"),
        (repaired(f"```sql\n{QUERY} WHERE", sql_is_answer=True), "cut_off"),
        (repaired(" \n"), "empty"),
        (repaired("<tool_call>\n</tool_call>"), "empty"),
        (repaired(f"<think>{xml(DRAFT)} No, not that.</think>"), "empty"),
        (repaired(reasoning=f"{GOOD} would do"), "empty"),
        (repaired("Which year do you mean?", reasoning=xml(DRAFT)), "no_code"),
        *[(repaired(prose), "no_code") for prose in ("Yes", "1984", "Answer: 1984", "Emma (1815)", "[1, 2]")],
        (repaired("Select the oldest book from the shelf, then count."), "no_code"),
        (repaired(f"{QUERY} would list them all, which is wrong."), "no_code"),
        (repaired(f"{DRAFT} is not what was asked."), "no_code"),
        (repaired(f"`{DRAFT}` or <code>{DRAFT}</code> would be wrong."), "no_code"),
        (repaired(f"I could send {json.dumps({'code': DRAFT})} but won't."), "no_code"),
        (repaired(fence("pip install x", "bash")), "no_code"),
        (repaired(fence(DRAFT), tool("python")), "no_arguments"),
        *[
            (repaired("", Call(name="python", arguments=nothing)), "no_arguments")
            for nothing in (
                "",
                "null",
                "[]",
                '""',
                '{"code": " "}',
                '{"code": null}',
                '{"code": }',
                '{"timeout": 5}',
            )
        ],
        (repaired("", tool("write_answer")), "no_arguments"),
        (repaired(f"[write_answer(df=0x{'f' * 5000})]"), "no_arguments"),
        (repaired("<function=python>\n</function>"), "no_arguments"),
        (repaired("", tool("bash", command="ls -la")), "unknown_tool"),
        (repaired("", tool("web_search", query="oldest book")), "unknown_tool"),
        (repaired("Let me check that again. " * 80), "repetition"),
        (repaired("```python\n" + "x = 1\n" * 300, finish_reason="length"), "repetition"),
    ],
)
def test_nothing_runs_and_the_problem_is_named(got, problem):
    assert (got.cells, got.problem) == ([], problem)


def test_calls_run_in_order_without_duplicates_or_blanks():
    got = repaired(
        "Both.", tool("python", code="x = 1"), Call(), tool("python", code=GOOD), tool("python", code=GOOD)
    )
    assert got == Repair(["x = 1", GOOD], "Both.", ["dropped_call", "repeated_call"])


def test_markup_stands_in_for_arguments_that_the_server_lost():
    assert repaired(xml(GOOD), tool("python")).cells == [GOOD]


def test_one_call_repeated_up_to_the_limit_runs_once():
    assert repaired((xml(GOOD) * 9)[:-60], finish_reason="length").cells == [GOOD]


def test_calls_that_end_the_reasoning_run_but_drafts_do_not():
    assert repaired(reasoning=f"{xml(DRAFT)} No.\n{xml('x = 1')}\n{xml(GOOD)}\n").cells == ["x = 1", GOOD]
    assert repaired("<think>\n\n</think>", reasoning=xml(GOOD)).cells == [GOOD]


def test_plain_fences_are_one_rule_each():
    assert repaired(f"So:\n{fence(GOOD)}") == Repair([GOOD], "So:", ["fenced_code"])
    assert repaired(fence(QUERY, "sql")) == Repair([f'sql("{QUERY}")'], "", ["fenced_sql"])
    assert repaired(fence(QUERY, "sql"), sql_is_answer=True) == Repair([GOOD], "", ["fenced_sql"])


@pytest.mark.parametrize("content", [QUERY, f"The query:\n{QUERY}\n", fence(QUERY, ""), f"```sql\n{QUERY}"])
def test_a_query_in_any_dress_is_the_answer(content):
    assert repaired(content, sql_is_answer=True).cells == [GOOD]


@pytest.mark.parametrize(
    "query", ["SELECT (1)", "SELECT -1", "SELECT * FROM", "VALUES (1)", "SELECT *\nFROM t"]
)
def test_an_sql_fence_always_reaches_sql(query):
    [cell] = repaired(fence(query, "sql")).cells
    assert cell == f"sql({literal(query)})"


@pytest.mark.parametrize(
    "code", ["write_answer(sql('x')", "if x\n    y", 'sql("SELECT\n1")', "a <code and ("]
)
def test_an_ordinary_syntax_error_is_left_for_the_model_to_see(code):
    assert repaired("", tool("python", code=code)) == Repair([code])
    assert repaired(xml(code)).cells == repaired(fence(code)).cells == [code]


FRAGMENTS = [
    *(
        "<tool_call>",
        "</tool_call>",
        "<function=python>",
        "<function=sql>",
        "<parameter=code>",
        "</parameter>",
    ),
    *(
        "<think>",
        "</think>",
        "```",
        "```python\n",
        "```sql\n",
        "`",
        "<code>",
        "[TOOL_CALLS]",
        "python",
        "to=x",
    ),
    *(
        '{"name": "python", "arguments": ',
        '{"code": "',
        '"}',
        '"',
        "'",
        '"""',
        "{",
        "}",
        "[",
        "]",
        "(",
        ")",
        ",",
    ),
    *(
        "\\",
        "\\n",
        "\\ud83d",
        "\n",
        " ",
        "#",
        "\0",
        "&lt;",
        "<|python_tag|>",
        "call:sql{",
        "<escape>",
        "SELECT ",
    ),
    *("<arg_key>", "<arg_value>", "write_answer(", "x = 1", ":", "1e999", '{"df": ', "/*", "--"),
]
NOISE = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)
NAMES = st.sampled_from(["python", "sql", "schema", "write_answer", "prose_helper", ""]) | st.text(max_size=5)
STRINGS = NOISE.map(repr)
STATEMENTS = STRINGS.map("text = {}".format) | STRINGS.map("write_answer(sql({}))".format)
PROGRAMS = st.lists(STATEMENTS | st.sampled_from(["df", "a &lt; b", "# </parameter>\npass"]), min_size=1)


@settings(max_examples=300)
@given(NOISE, NOISE, st.lists(st.builds(Call, name=NAMES, arguments=NOISE), max_size=2), st.booleans())
def test_any_reply_gives_cells_or_a_problem_that_can_be_saved(content, reasoning, calls, sql_is_answer):
    got = repaired(content, *calls, reasoning=reasoning, sql_is_answer=sql_is_answer)
    assert bool(got.cells) != bool(got.problem)
    assert all(cell.strip().encode() for cell in got.cells)


@given(PROGRAMS.map("\n".join), NOISE, NOISE)
def test_a_well_formed_call_is_left_as_it_was(code, content, reasoning):
    got = repaired(content, tool("python", code=code), reasoning=reasoning)
    assert (got.cells, got.rules, got.problem) == ([code], [], None)


@given(NOISE)
def test_a_literal_means_its_text(text):
    assert ast.literal_eval(literal(text)) == text


@pytest.mark.parametrize("fragment", ["[", '{"arguments": ', "(", "```\n<", '"\\'])
def test_deep_nesting_is_only_a_problem(fragment):
    assert repaired(fragment * 1500).problem
    assert repaired("", Call(name="python", arguments=fragment * 1500)).problem
