import base64
import io
import sys

import pytest
from PIL import Image
from scripted_server import Raw, ScriptedServer, call, error, reply, say

from harness.api.doctor import check_machine, check_model
from harness.config.settings import Settings
from harness.models.connect import open_model


def healthy(request):
    content = request["messages"][0]["content"]
    if isinstance(content, list):
        png = base64.b64decode(content[0]["image_url"]["url"].partition(",")[2])
        red, green, blue = Image.open(io.BytesIO(png)).getpixel((9, 9))
        return say("Green." if green > red + blue else "Grey.")
    return call("print(6 * 7)") if "tools" in request else say("ready")


def examine(script, **settings):
    with ScriptedServer(script) as server:
        chosen = Settings(model="m", api_base=server.url, retries=0, **settings)
        return {finding.name: finding for finding in check_model(open_model(chosen), chosen)}


def words(request):
    return str(request["messages"]).count(" the")


def test_a_healthy_server_passes_and_is_told_what_more_it_can_do():
    findings = examine(healthy)
    assert list(findings) == [
        "reachable",
        "size",
        "tool calls",
        "grammar",
        "reasoning off",
        "images",
        "context size",
    ]
    assert all(finding.ok for finding in findings.values())
    assert "--set vision=true" in findings["images"].detail


@pytest.mark.parametrize(
    ("response", "advice"), [(error(401, "no"), "MODEL_API_KEY"), (Raw(502), "--api-base")]
)
def test_a_server_that_does_not_answer_is_probed_no_further(response, advice):
    [finding] = examine(lambda request: response).values()
    assert not finding.ok
    assert advice in finding.detail


@pytest.mark.parametrize("response", [error(400, "m does not support tools"), say("It is 42.")])
def test_missing_tool_calls_matter_only_if_tools_are_offered(response):
    def script(request):
        return response if "tools" in request else healthy(request)

    finding = examine(script)["tool calls"]
    assert not finding.ok
    assert "--set tools=false" in finding.detail
    assert examine(script, tools=False)["tool calls"].ok


@pytest.mark.parametrize(
    ("message", "ok"),
    [
        ({"content": "ready", "reasoning": "Hm."}, False),
        ({"content": "<think>Hm.</think>ready"}, False),
        ({"content": "Hm.</think>ready"}, False),
        ({"content": "<think>\n\n</think>ready"}, True),
    ],
)
def test_reasoning_that_stays_on_is_noticed(message, ok):
    assert examine(lambda request: reply(message))["reasoning off"].ok == ok


def test_a_blind_model_matters_only_if_images_are_sent():
    def script(request):
        return error(400, "not a multimodal model") if "image_url" in str(request) else healthy(request)

    assert examine(script)["images"].ok
    assert "--set vision=false" in examine(script, vision=True)["images"].detail


@pytest.mark.parametrize(
    ("refusal", "size"),
    [
        ("This model's maximum context length is 10000 tokens, but you sent 30840", 10000),
        ("prompt too long", 8192),
    ],
)
def test_a_small_context_is_measured(refusal, size):
    finding = examine(lambda request: error(400, refusal) if words(request) > 10000 else healthy(request))
    assert not finding["context size"].ok
    assert f"--context-window {size}," in finding["context size"].detail


def test_a_server_that_cuts_prompts_silently_is_caught():
    def script(request):
        response = healthy(request)
        response.body["usage"]["prompt_tokens"] = min(words(request) + 20, 4096)
        return response

    assert "--context-window 4096" in examine(script)["context size"].detail


def test_a_missing_extra_comes_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    findings = {finding.name: finding for finding in check_machine()}
    assert set(findings) == {
        "containment",
        "memory",
        "video extra",
        "cluster extra",
        "databases extra",
        "explore extra",
    }
    assert not findings["cluster extra"].ok
    assert 'pip install ".[cluster]"' in findings["cluster extra"].detail
