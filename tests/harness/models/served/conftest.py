"""Each test runs on real servers under `make test-servers`, and otherwise on what those once sent.

With RECORD=1, the real servers' responses replace the recorded ones.
"""

import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import servers
from scripted_server import Raw, ScriptedServer

from harness.models.embedded.checkpoint import locate
from harness.models.transports import Direct

HERE = Path(__file__).parent
WINDOW = 1024
NOT_KEPT = {
    *("bytes", "timings", "params", "tensors", "modelfile", "template", "chat_template"),
    *("model_path", "parent_model", "media_marker"),
}


@pytest.fixture(scope="session")
def live():
    programs = {name: shutil.which(name) for name in ("llama-server", "ollama")}
    if missing := [name for name, path in programs.items() if not path]:
        pytest.fail(f"{' and '.join(missing)} must be on PATH; docs/architecture.md says how to get them.")
    checkpoint, template = locate("HuggingFaceTB/SmolLM2-135M-Instruct"), (HERE / "tools.gotmpl").read_text()
    with servers.ollama(programs["ollama"], checkpoint, "tiny", template) as (ollama, gguf):
        options = ("-c", WINDOW, "--alias", "tiny", "--chat-template-file", HERE / "tools.jinja")
        with servers.llama_cpp(programs["llama-server"], gguf, *options) as (llama_cpp, _):
            yield {"llama.cpp": llama_cpp, "ollama": ollama}


@pytest.fixture(params=["llama.cpp", "ollama"])
def kind(request):
    return request.param


@pytest.fixture(params=["recorded", pytest.param("live", marks=pytest.mark.servers)])
def served(request, kind, monkeypatch):
    path, name = HERE / f"{kind}.json", request.node.originalname
    record = json.loads(path.read_text()) if path.exists() else {"pages": {}}
    with ExitStack() as stack:
        if request.param == "recorded":
            replies = iter(record[name])
            script = ScriptedServer(lambda _: Raw(*next(replies)), record["pages"])
            address = stack.enter_context(script).url
        else:
            address, record[name] = request.getfixturevalue("live")[kind], []
        sent, exchange = [], Direct._exchange

        def watched(self, url, body, timeout):
            response = exchange(self, url, body, timeout)
            kept = json.loads(
                response.body or "{}", object_hook=lambda d: {k: d[k] for k in d if k not in NOT_KEPT}
            )
            if body and "messages" in body:
                sent.append(body)
                record[name] = [*record[name], [response.status, kept]]
            else:
                record["pages"] = record["pages"] | {url.path: kept}
            return response

        monkeypatch.setattr(Direct, "_exchange", watched)
        settings = {"model": "tiny", "api_base": address, "context_window": WINDOW, "retries": 0}
        yield SimpleNamespace(settings=settings, sent=sent)
    if request.param == "live" and os.environ.get("RECORD"):
        path.write_text("{\n" + ",\n".join(f'"{key}": {json.dumps(record[key])}' for key in record) + "\n}\n")
