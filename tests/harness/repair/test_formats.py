"""Every way of spelling a call, against code that is awkward to carry."""

import ast
import html
import json

import pytest

from harness.repair import repair
from runs.events import Call, Reply

CODES = [
    "write_answer(sql(\"SELECT title FROM books WHERE author = 'O''Brien'\"))",
    'query = """\nSELECT year\nFROM books\nWHERE pages < 90 AND year > 1900\n"""\nwrite_answer(sql(query))',
    'wanted = {"shelf": {"row": "7"}, "name": "x"}\nwrite_answer("{}".format(wanted["shelf"]["row"]))',
    'kept = []\nfor n in (2, 3):\n    kept.append(f"year = {n}")\nwrite_answer(sql(", ".join(kept)))',
    "# größte Zahl → 最大\nwrite_answer(sql(\"SELECT length('北京😀')\"))",
    'write_answer(sql(\'SELECT "page count" FROM "books"\'))',
    'write_answer(["a", "b"])',
]
BACKSLASHES = [r"""write_answer(re.findall(r"\d+\b", r'D:\notes\table'))""", r"""print("a\nb", 'it\'s')"""]
MARKS = [
    "</parameter>",
    "</function>",
    "</tool_call>",
    "</think>",
    "```",
    "<tool_call>",
    "</code>",
    "<|end|>",
]
MARKED = [f"write_answer(sql(\"SELECT length('{mark}')\"))" for mark in [*MARKS, "&lt;", "}}"]]


def arguments(code):
    return json.dumps({"code": code}, ensure_ascii=False)


def call(code, key="arguments"):
    return json.dumps({"name": "python", key: {"code": code}})


def qwen(code):
    return (
        f"<tool_call>\n<function=python>\n<parameter=code>\n{code}\n</parameter>\n</function>\n</tool_call>"
    )


WRITTEN = {
    "qwen": qwen,
    "qwen, one line": lambda c: f"<function=python><parameter=code>{c}</parameter></function>",
    "qwen, quoted": lambda c: f'<function="python">\n<parameter="code">\n{c}\n</parameter>\n</function>',
    "qwen, named": lambda c: f'<function name="python">\n<parameter name="code">{c}</parameter></function>',
    "qwen, no opener": lambda c: qwen(c).removeprefix("<tool_call>\n"),
    "qwen, no function": lambda c: f"<tool_call>\n<parameter=code>\n{c}\n</parameter>\n</tool_call>",
    "qwen, no parameter": lambda c: f"<tool_call>\n<function=python>\n{c}\n</function>\n</tool_call>",
    "qwen, no parameter end": lambda c: f"<function=python>\n<parameter=code>\n{c}\n</function>",
    "qwen, only the outer end": lambda c: f"<function=python>\n<parameter=code>\n{c}\n</tool_call>",
    "qwen, no end": lambda c: f"<tool_call>\n<function=python>\n<parameter=code>\n{c}",
    "qwen, half an end": lambda c: f"<function=python>\n<parameter=code>\n{c}\n</parameter\n</function>",
    "qwen, misspelt end": lambda c: f"<function=python>\n<parameter=code>\n{c}\n</parameters>\n</function>",
    "qwen, end named for the key": lambda c: (
        f"<function=python>\n<parameter=code>\n{c}\n</code>\n</function>"
    ),
    "qwen, no bracket": lambda c: f"<tool_call>\n<function=python\n<parameter=code\n{c}\n</parameter>",
    "qwen, no first bracket": lambda c: f"<tool_call>\nfunction=python>\n<parameter=code>\n{c}\n</parameter>",
    "qwen, bracket for equals": lambda c: f"<function=python>\n<parameter>code>\n{c}\n</parameter>",
    "qwen, equals for bracket": lambda c: f"<function=python>\n<parameter=code={c}</parameter>",
    "qwen, parameter twice": lambda c: (
        f"<function=python>\n<parameter=code>\n<parameter=code>\n{c}\n</parameter>"
    ),
    "qwen, opener twice": lambda c: "<tool_call>\n" + qwen(c),
    "qwen, code tag": lambda c: f"<tool_call>\n<function=python>\n<code>\n{c}\n</code>\n</function>",
    "qwen, other key": lambda c: qwen(c).replace("=code>", "=source_code>"),
    "qwen, language too": lambda c: qwen(c).replace(
        "<parameter=", "<parameter=lang>py</parameter><parameter="
    ),
    "qwen, fence inside": lambda c: qwen(f"```python\n{c}\n```"),
    "qwen, in a fence": lambda c: f"```xml\n{qwen(c)}\n```",
    "hermes": lambda c: f"<tool_call>\n{call(c)}\n</tool_call>",
    "hermes, name last": lambda c: (
        f'<tool_call>{{"arguments": {arguments(c)}, "name": "python"}}</tool_call>'
    ),
    "hermes, no end": lambda c: f"<tool_call>\n{call(c)}",
    "hermes, a brace short": lambda c: f"<tool_call>\n{call(c)[:-1]}\n</tool_call>",
    "hermes, two braces short": lambda c: f"<tool_call>\n{call(c)[:-2]}\n</tool_call>",
    "hermes, a brace over": lambda c: f"<tool_call>\n{call(c)}}}\n</tool_call>",
    "hermes, doubled braces": lambda c: f"<tool_call>\n{{{call(c)}}}\n</tool_call>",
    "hermes, single quotes": lambda c: (
        f"<tool_call>{ {'name': 'python', 'arguments': {'code': c}} }</tool_call>"
    ),
    "hermes, flat": lambda c: f"<tool_call>{json.dumps({'name': 'python', 'code': c})}</tool_call>",
    "hermes, encoded": lambda c: json.dumps({"name": "python", "arguments": arguments(c)}),
    "hermes, code as arguments": lambda c: json.dumps({"name": "python", "arguments": c}),
    "hermes, name outside": lambda c: f"<tool_call>python\n{arguments(c)}</tool_call>",
    "hermes, raw code": lambda c: f"<tool_call>\n{c}\n</tool_call>",
    "json": call,
    "json, indented": lambda c: json.dumps(json.loads(call(c)), indent=2),
    "json, fenced": lambda c: f"```json\n{call(c)}\n```",
    "json, fenced as Python": lambda c: f"```python\n{call(c)}\n```",
    "json, only arguments": arguments,
    "json, by name": lambda c: json.dumps({"python": {"code": c}}),
    "json, as OpenAI": lambda c: f'{{"tool_calls": [{{"type": "function", "function": {call(c)}}}]}}',
    "json, as an action": lambda c: json.dumps(
        {"thought": "so", "action": "python", "action_input": {"code": c}}
    ),
    "json, as Anthropic": lambda c: json.dumps({"type": "tool_use", "name": "python", "input": {"code": c}}),
    "llama": lambda c: f"<|python_tag|>{call(c, 'parameters')}<|eom_id|>",
    "llama, raw": lambda c: f"<|python_tag|>{c}<|eom_id|>",
    "llama, raw and open": lambda c: f"<|python_tag|>{c}",
    "llama, function": lambda c: f"<function=python>{arguments(c)}</function>",
    "llama, pythonic": lambda c: f"[python(code={c!r})]",
    "llama, tagged pythonic": lambda c: f"<|python_start|>[python(code={c!r})]<|python_end|>",
    "llama, built in": lambda c: f"<|python_tag|>python.call(code={c!r})<|eom_id|>",
    "mistral": lambda c: f"[TOOL_CALLS] [{call(c)}]</s>",
    "mistral, args": lambda c: f"[TOOL_CALLS]python[ARGS]{arguments(c)}",
    "mistral, id": lambda c: f"[TOOL_CALLS]python[CALL_ID]a1B2c3D4e[ARGS]{arguments(c)}",
    "mistral, no args mark": lambda c: f"[TOOL_CALLS]python{arguments(c)}",
    "glm": lambda c: f"<tool_call>python\n<arg_key>code</arg_key>\n<arg_value>{c}</arg_value>\n</tool_call>",
    "deepseek 3": lambda c: (
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>python\n"
        f"```json\n{arguments(c)}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
    ),
    "deepseek 3.1": lambda c: f"<｜tool▁call▁begin｜>python<｜tool▁sep｜>{arguments(c)}",
    "deepseek 3.2": lambda c: (
        '<｜DSML｜function_calls>\n<｜DSML｜invoke name="python">\n'
        '<｜DSML｜parameter name="code" string="true">'
        f"{c}</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>"
    ),
    "kimi": lambda c: (
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.python:0<|tool_call_argument_begin|>"
        f"{arguments(c)}<|tool_call_end|><|tool_calls_section_end|>"
    ),
    "gpt-oss": lambda c: (
        f"<|start|>assistant to=functions.python<|channel|>commentary json<|message|>{arguments(c)}"
    ),
    "gpt-oss, raw": lambda c: f"<|channel|>analysis to=python code<|message|>{c}<|call|>",
    "gemma, fence": lambda c: f"```tool_code\nprint(default_api.python(code={c!r}))\n```",
    "gemma, escape": lambda c: (
        f"<start_function_call>call:python{{code:<escape>{c}<escape>}}<end_function_call>"
    ),
    "gemma 4": lambda c: f'<|tool_call>call:python{{code:<|"|>{c}<|"|>}}<tool_call|>',
    "minimax": lambda c: (
        f'<minimax:tool_call>\n<invoke name="python">\n<parameter name="code">{c}</parameter>\n</invoke>\n'
        "</minimax:tool_call>"
    ),
    "granite": lambda c: f"<|tool_call|>[{call(c)}]",
    "react": lambda c: f"Action: python\nAction Input: {arguments(c)}",
    "react, fenced": lambda c: f"Action: python\nAction Input:\n```python\n{c}\n```",
    "fence": lambda c: f"```python\n{c}\n```",
    "fence, short": lambda c: f"```py\n{c}```",
    "fence, plain": lambda c: f"```\n{c}\n```",
    "fence, long": lambda c: f"````Python\n{c}\n````",
    "fence, tildes": lambda c: f"~~~python\n{c}\n~~~",
    "fence, open": lambda c: f"```python\n{c}\n",
    "code tag": lambda c: f"<code>{c}</code>",
    "python tag": lambda c: f"<python>\n{c}\n</python>",
    "bare": lambda c: c,
}

SENT = {
    "encoded twice": lambda c: json.dumps(arguments(c)),
    "encoded three times": lambda c: json.dumps(json.dumps(arguments(c))),
    "escaped twice, unquoted": lambda c: json.dumps(arguments(c))[1:-1],
    "a whole call": call,
    "under arguments": lambda c: json.dumps({"arguments": {"code": c}}),
    "under the tool's name": lambda c: json.dumps({"python": {"code": c}}),
    "under code twice": lambda c: json.dumps({"code": {"code": c}}),
    "in a list": lambda c: f"[{arguments(c)}]",
    "a list of lines": lambda c: json.dumps({"code": c.split("\n")}),
    "only a list": lambda c: json.dumps([c]),
    "only a string": json.dumps,
    "only the code": lambda c: c,
    "a keyword": lambda c: f"code={c!r}",
    "Python's repr": lambda c: repr({"code": c}),
    "no quotes on the key": lambda c: f"{{code: {json.dumps(c)}}}",
    "another key": lambda c: json.dumps({"language": "python", "program": c}),
    "raw line breaks": lambda c: json.dumps({"code": c.replace("\n", "\0")}).replace("\\u0000", "\n"),
    "a trailing comma": lambda c: arguments(c)[:-1] + ",}",
    "a brace short": lambda c: arguments(c)[:-1],
    "a brace over": lambda c: arguments(c) + "}",
    "a bracket for the brace": lambda c: arguments(c)[:-1] + "]",
    "a parenthesis for the brace": lambda c: arguments(c)[:-1] + ")",
    "a quote after the brace": lambda c: arguments(c) + '"',
    "no last quote": lambda c: arguments(c)[:-2] + "}",
    "no first brace": lambda c: arguments(c)[1:],
    "empty, then full": lambda c: "{}" + arguments(c),
    "twice": lambda c: arguments(c) * 2,
    "a tag after": lambda c: arguments(c) + "\n</tool_call>",
    "a tag before": lambda c: "<tool_call>" + arguments(c),
    "in a fence": lambda c: f"```json\n{arguments(c)}\n```",
    "as XML": lambda c: f"<parameter=code>\n{c}\n</parameter>",
    "tags in the code": lambda c: arguments(f"{c}\n</parameter>\n</function>\n</tool_call>"),
    "a token in the code": lambda c: arguments(f"{c}<|im_end|>"),
    "a fence in the code": lambda c: arguments(f"```python\n{c}\n```\n"),
    "backticks round the code": lambda c: arguments(f"`{c}`"),
    "the code indented": lambda c: arguments("  " + c.replace("\n", "\n  ")),
}
LOSSY = {
    "nothing escaped": lambda c: f'{{"code": "{c}"}}',
    "quotes not escaped": lambda c: arguments(c).replace('\\"', '"'),
    "code escaped twice": lambda c: arguments(json.dumps(c, ensure_ascii=False)[1:-1]),
    "line breaks escaped twice": lambda c: arguments(c.replace("\n", "\\n")),
    "entities": lambda c: arguments(html.escape(c)),
    "the arguments as the code": lambda c: arguments(arguments(c)),
    "the code quoted": lambda c: arguments(json.dumps(c, ensure_ascii=False)),
}


def wrong(codes, to_reply):
    repairs = {code: repair(to_reply(code), max_tokens=1000) for code in codes}
    return {code: got for code, got in repairs.items() if [cell.strip() for cell in got.cells] != [code]}


@pytest.mark.parametrize("write", WRITTEN.values(), ids=WRITTEN)
def test_a_call_in_the_content_gives_its_code(write):
    assert not wrong(CODES + BACKSLASHES + MARKED, lambda code: Reply(content=write(code)))


@pytest.mark.parametrize("write", WRITTEN.values(), ids=WRITTEN)
def test_the_history_gets_the_prose_alone(write):
    repaired = repair(
        Reply(content=f"<think>Hm.</think>One query will do.\n{write(CODES[0])}"), max_tokens=99
    )
    assert [cell.strip() for cell in repaired.cells] == [CODES[0]]
    assert repaired.text.rstrip("\n{") == "One query will do."
    assert len(repaired.rules) >= 2


@pytest.mark.parametrize("write", WRITTEN.values(), ids=WRITTEN)
def test_a_call_that_stops_inside_its_code_never_runs(write):
    for code in CODES:
        content = write(code)
        last_call = content.rindex("write_answer")
        stops = range(last_call + 1, last_call + len("write_answer([") + 7)
        assert not [stop for stop in stops if repair(Reply(content=content[:stop]), max_tokens=99).cells]


@pytest.mark.parametrize("write", SENT.values(), ids=SENT)
def test_broken_arguments_give_their_code(write):
    codes = CODES + BACKSLASHES + MARKED
    assert not wrong(codes, lambda code: Reply(calls=[Call(name="python", arguments=write(code))]))
    assert repair(Reply(calls=[Call(name="python", arguments=write(CODES[1]))]), max_tokens=99).rules


@pytest.mark.parametrize("write", LOSSY.values(), ids=LOSSY)
def test_arguments_with_the_wrong_escaping_give_code_that_means_the_same(write):
    for code in CODES + MARKED[:-2]:
        [cell] = repair(Reply(calls=[Call(name="python", arguments=write(code))]), max_tokens=99).cells
        assert ast.dump(ast.parse(cell)) == ast.dump(ast.parse(code))


@pytest.mark.parametrize("code", CODES + BACKSLASHES + MARKED)
def test_arguments_that_stop_inside_the_code_never_run(code):
    whole = arguments(code)
    replies = [Reply(calls=[Call(name="python", arguments=whole[:stop])]) for stop in range(len(whole) - 1)]
    assert not [reply for reply in replies if repair(reply, max_tokens=99).cells]
