"""What differs between servers: their limits, grammars and reasoning."""

import json
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest
from driving import TOTAL, write_task
from hypothesis import given
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper
from llguidance.gbnf_to_lark import gbnf_to_lark
from scripted_server import error, reply, say

import harness
from harness.api.arguments import announced
from harness.config.profile import open_profile
from harness.models import gbnf
from harness.models.base import ContextOverflow, ModelTimeout, Request, ServiceFailure
from harness.models.kinds import size_in
from runs.events import Replied

pytestmark = pytest.mark.usefixtures("quick_backoff")

HELLO = Request([{"role": "user", "content": "Hello"}], 8000)
READING = replace(HELLO, max_tokens=20, reasoning=False)
CROWDED = error(500, "Context size has been exceeded.")


def listing(owner, **facts):
    return {"/v1/models": {"data": [{"id": "m", "owned_by": owner, **facts}]}}


def test_requests_that_fill_a_shared_cache_go_again_in_fewer(serve, open_model):
    slot, together = threading.Lock(), threading.Barrier(4)

    def one_at_a_time(_):
        if len(server.requests) <= 4:
            together.wait(30)
            return CROWDED
        if not slot.acquire(blocking=False):
            return CROWDED
        time.sleep(0.01)
        slot.release()
        return say("Hi")

    server = serve(one_at_a_time)
    model = open_model("m", server.url, workers=4)
    with ThreadPoolExecutor(4) as pool:
        assert [each.content for each in pool.map(model.complete, [HELLO] * 8)] == ["Hi"] * 8
    assert {request["max_tokens"] for request in server.requests} == {8000}


@pytest.mark.parametrize(
    "response",
    [
        CROWDED,
        error(400, "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)"),
        error(400, "Trying to keep the first 15857 tokens when context the overflows."),
        error(200, "Reached context length of 4096 tokens, but this model does not support mid-generation"),
    ],
)
def test_a_lone_prompt_that_never_fits_is_an_overflow(serve, open_model, response):
    with pytest.raises(ContextOverflow):
        open_model("m", serve(response).url).complete(HELLO)


@pytest.mark.parametrize(
    "words", ["This model's maximum context length is 4096 tokens.", "prompt is too long"]
)
def test_an_overflow_lowers_the_replys_length(serve, open_model, words):
    server = serve(lambda request: error(400, words) if request["max_tokens"] > 4000 else say("Hi"))
    model = open_model("m", server.url)
    assert model.complete(HELLO).content == "Hi"
    assert model.abilities().context_window == (4096 if "4096" in words else None)


@pytest.mark.parametrize(
    "pages",
    [
        listing("vllm", max_model_len=4096),
        listing("organization_owner")
        | {"/api/v0/models": {"data": [{"id": "m", "loaded_context_length": 4096}]}},
    ],
)
def test_the_servers_own_context_sizes_the_budgets(serve, tmp_path, pages):
    server = serve(TOTAL, pages=pages)
    harness.ask("Total?", write_task(tmp_path), model="m", api_base=server.url)
    assert [request["max_tokens"] for request in server.requests] == [1024]


def test_a_cache_that_another_client_has_filled_is_waited_for(serve, open_model):
    server = serve(*[CROWDED] * 3, say("Hi"), pages=listing("vllm", max_model_len=4096))
    assert open_model("m", server.url, workers=1).complete(HELLO).content == "Hi"


def test_a_refused_image_is_not_sent_again(serve, open_model):
    server = serve(error(500, "image input is not supported - hint: you may need to provide the mmproj"))
    with pytest.raises(ServiceFailure):
        open_model("m", server.url).complete(HELLO)
    assert len(server.requests) == 1


@pytest.mark.parametrize("thought", [{"content": "", "reasoning_content": "Hm"}, {"content": "<think>Hm"}])
def test_a_model_that_must_think_gets_room_for_it(serve, open_model, tmp_path, thought):
    cut, done = reply(thought, "length", 20), reply({"content": "7", "reasoning_content": "Hm"}, "stop", 900)
    server = serve(lambda request: cut if request["max_tokens"] < 900 else done)
    model = open_model("m", server.url, reply_cache=tmp_path)
    assert [model.complete(replace(READING, seed=seed)).content for seed in (1, 2)] == ["7", "7"]
    assert len(server.requests) == 3


def test_a_reply_that_is_all_thought_is_not_cached(serve, open_model, tmp_path):
    open_model("m", serve(reply({"content": "<think>Hm"}, "length")).url, reply_cache=tmp_path).complete(
        READING
    )
    assert not list(tmp_path.iterdir())


def test_a_query_after_long_thought_is_not_taken_for_cut_off(serve, tmp_path):
    done = reply({"content": "```sql\nSELECT 7\n```", "reasoning_content": "Hm"}, "stop", 900)
    server = serve(reply({"reasoning_content": "Hm"}, "length", 200), done)
    assert harness.ask("Seven?", write_task(tmp_path), model="m-1b", api_base=server.url).answer.rows == [[7]]


@pytest.mark.parametrize(("owner", "key"), [("vllm", "reasoning"), ("other", "reasoning_content")])
@pytest.mark.parametrize("refuses", [False, True])
def test_reasoning_goes_back_within_a_tool_loop_where_it_is_taken(serve, tmp_path, owner, key, refuses):
    look = {"id": "1", "function": {"name": "python", "arguments": '{"code": "schema()"}'}}

    def script(request):
        if len(request["messages"]) == 2:
            return reply({key: "Look first.", "tool_calls": [look]})
        return error(400, "no") if refuses and key in request["messages"][2] else TOTAL

    server = serve(script, pages=listing(owner))
    assert harness.ask("Total?", write_task(tmp_path), model="m", api_base=server.url).answer.rows == [[60]]
    assert server.requests[-1]["messages"][2].get(key) == (None if refuses else "Look first.")


@pytest.mark.parametrize(
    ("owner", "field"),
    [("llamacpp", "grammar"), ("vllm", "structured_outputs"), ("sglang", "ebnf"), ("x", None)],
)
def test_each_server_gets_the_grammar_in_its_own_field(serve, open_model, owner, field):
    server = serve(say("Yes"), pages=listing(owner))
    open_model("m", server.url).complete(replace(READING, pattern="Yes|No"))
    assert [name for name, value in server.requests[0].items() if "root ::=" in str(value)] == [field] * bool(
        field
    )


def test_a_refused_grammar_costs_no_reply(serve, open_model):
    server = serve(
        lambda request: error(400, "no") if "ebnf" in request else say("Yes"), pages=listing("sglang")
    )
    assert open_model("m", server.url).complete(replace(READING, pattern="Yes|No")).content == "Yes"


@pytest.mark.parametrize("piece", [b"X-Slow: 1\r\n", b"HTTP/1.1 102 Processing\r\n\r\n"])
def test_a_server_that_never_finishes_its_headers_times_out(open_model, piece):
    def trickle(connection):
        with connection, suppress(OSError):
            if connection.recv(65536).startswith(b"POST"):
                connection.sendall(b"" if b"102" in piece else b"HTTP/1.1 200 OK\r\n")
                while not over.wait(0.02):
                    connection.sendall(piece)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=trickle, args=(listener.accept()[0],), daemon=True).start()

    over = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        with pytest.raises(ModelTimeout):
            open_model("m", f"127.0.0.1:{listener.getsockname()[1]}").complete(replace(HELLO, timeout=0.3))
        over.set()


@pytest.mark.parametrize(
    ("name", "size", "profile"),
    [
        ("ollama/llama3.2:1b", 1e9, "small"),
        ("Qwen/Qwen3-1.7B", 1.7e9, "small"),
        ("Qwen3.5-2B", 2e9, "small"),
        ("Qwen3.5-35B-A3B", 35e9, "qwen3.5"),
        ("Qwen2.5-7B-Instruct-1M", 7e9, "generic"),
        ("mixtral-8x7b", 56e9, "generic"),
        ("SmolLM3-3B-Q4_K_M.gguf", 3e9, "smollm3"),
        ("SmolLM2-360M", 360e6, "small"),
        ("Llama_3_70B_Instruct", 70e9, "generic"),
        ("smollm2-1_7b", 1.7e9, "small"),
        ("gpt-4o", None, "generic"),
    ],
)
def test_the_size_in_a_name_chooses_the_profile(serve, name, size, profile):
    assert size_in(name) == size
    assert announced({"model": name, "api_base": serve(say("")).url}, None)[1].name == profile


class Bytes:
    """A tokenizer of single bytes, as llguidance wraps one."""

    eos_token_id, bos_token_id, special_token_ids = 256, None, (256,)
    tokens = (*(bytes([byte]) for byte in range(256)), b"<end>")

    def __call__(self, text):
        return list(text)


def takes(rules, text):
    matcher = LLMatcher(LLTokenizer(TokenizerWrapper(Bytes())), gbnf_to_lark(rules), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


@given(st.text('ab1-"\\]^\n é', max_size=5), st.data())
def test_a_pattern_takes_the_same_texts_as_its_grammar(text, data):
    pattern = data.draw(
        st.sampled_from([r"(?i:ab|b)\d?", r'[^"\\\]]{1,3}', r"(a|-)+[\^é]*", r'"\\?.*', r"[^\n]"])
    )
    for sample in (text, data.draw(st.from_regex(re.compile(pattern, re.ASCII), fullmatch=True))):
        assert takes(gbnf.from_pattern(pattern), sample) == bool(re.fullmatch(pattern, sample, re.ASCII))


def test_the_grammar_of_queries_keeps_its_names_as_gbnf():
    lark = open_profile("small").render(
        "syntax", functions=["sum"], tables='"farm"', columns=json.dumps("größe")
    )
    query = "```sql\nSELECT SUM(f.größe) FROM farm AS f WHERE größe > 2 LIMIT 1\n```"
    assert takes(gbnf.from_lark(lark), query)
    assert not takes(gbnf.from_lark(lark), query.replace("FROM farm", "FROM barn"))


class Mine:
    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def complete(self, request):
        self.requests.append(request)
        return self.replies.pop(0)


def test_a_users_model_needs_only_complete(tmp_path):
    mine = Mine(harness.Reply(content="```python\nwrite_answer(sql('SELECT SUM(amount) FROM orders'))\n```"))
    result = harness.ask("Total?", write_task(tmp_path), model=mine)
    assert (result.answer.rows, result.trace.started.model, mine.requests[0].tools) == (
        [[60]],
        "own/Mine",
        False,
    )
    with pytest.raises(harness.HarnessError, match=r"harness\.Reply"):
        harness.ask("Total?", tmp_path, model=Mine("SELECT 1"))


def test_a_users_small_model_gives_candidates_that_are_weighed(tmp_path):
    class Small(Mine, harness.Model):
        def abilities(self):
            return harness.Abilities(parameters=1e9)

    wrong, right = (
        f"```sql\nSELECT SUM(amount) FROM orders WHERE amount {test}\n```" for test in ("< 0", "> 0")
    )
    other = harness.Alternative(content=right, odds=0.8)
    mine = Small(harness.Reply(content=wrong, likelihood=0.4, alternatives=[other]))
    result = harness.ask("Total?", write_task(tmp_path), model=mine)
    assert result.answer.rows == [[60]]
    assert result.trace.of(Replied)[0].reply.likelihood == 0.4


@pytest.mark.parametrize("shows_calls", [True, False])
def test_tools_are_not_offered_to_a_template_that_drops_earlier_calls(serve, open_model, shows_calls):
    server = serve(say("Hi"))
    able = {"chat_template_caps": {"supports_tools": True, "supports_tool_calls": shows_calls}}
    server.pages = listing("llamacpp") | {"/props": able}
    assert open_model("m", server.url).abilities().tools is shows_calls
