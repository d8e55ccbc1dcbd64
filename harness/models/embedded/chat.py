"""Between messages and tokens: the model's own chat template and tokenizer."""

import json
import re
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from jinja2.sandbox import ImmutableSandboxedEnvironment
from llguidance import LLMatcher, LLTokenizer
from tokenizers import Tokenizer

from harness.models.base import ModelUnusable, Request
from harness.models.embedded.checkpoint import Shape


class Chat:
    def __init__(self, folder: Path, shape: Shape) -> None:
        self.vocabulary = shape.vocab_size
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        marks = {name: config.get(name) or "" for name in ("bos_token", "eos_token")}
        self.marks = {
            name: mark["content"] if isinstance(mark, dict) else mark for name, mark in marks.items()
        }
        self.end = self.tokenizer.token_to_id(self.marks["eos_token"])
        generation = folder / "generation_config.json"
        stops = json.loads(generation.read_bytes()).get("eos_token_id") if generation.exists() else None
        listed = (ends if isinstance(ends, list) else [ends] for ends in (shape.eos_token_id, stops))
        self.ends = {end for ends in ([self.end], *listed) for end in ends if end is not None}
        self.special = [
            token.content for token in self.tokenizer.get_added_tokens_decoder().values() if token.special
        ]

        file = folder / "chat_template.jinja"
        template = file.read_text(encoding="utf-8") if file.exists() else config.get("chat_template")
        if not isinstance(template, str):
            raise ModelUnusable(f"The model in {folder} has no chat template; name an instruction-tuned one.")
        # Transformers' tag for what a model is trained on. It renders as what it holds.
        template = re.sub(r"(\{%-?\s*)generation(\s*-?%\})", r"\1if true\2", template)
        template = re.sub(r"(\{%-?\s*end)generation(\s*-?%\})", r"\1if\2", template)
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self.template = jinja.from_string(
            template, {"raise_exception": _refuse, "strftime_now": datetime.now().strftime}
        )

    def encode(self, request: Request) -> list[int]:
        messages = [{**message, "content": self._plain(message["content"])} for message in request.messages]
        text = self.template.render(
            messages=messages, add_generation_prompt=True, enable_thinking=request.reasoning, **self.marks
        )
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens))

    def constraint(self, request: Request) -> LLMatcher | None:
        if request.grammar:
            grammar = LLMatcher.grammar_from_lark(request.grammar)
        elif request.pattern:
            grammar = LLMatcher.grammar_from_regex(request.pattern)
        elif request.json_schema:
            spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
            grammar = LLMatcher.grammar_from_json_schema(request.json_schema, spacing)  # type: ignore[arg-type]
        else:
            return None
        matcher = LLMatcher(self._token_tree, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(f"the reply's constraint is invalid: {matcher.get_error()}")
        return matcher

    @cached_property
    def _token_tree(self) -> LLTokenizer:
        return LLTokenizer(self.tokenizer.to_str(), n_vocab=self.vocabulary, eos_token=self.end)

    def _plain(self, content: object) -> str:
        """Text from the data must not end a turn or start one."""
        if not isinstance(content, str):
            raise ModelUnusable("The embedded model sees no images; remove vision=true, and OCR reads them.")
        for mark in self.special:
            content = content.replace(mark, f"{mark[0]} {mark[1:]}")
        return content


def _refuse(message: str) -> NoReturn:
    raise ModelUnusable(
        f"The model's chat template refuses the conversation ({message}); name another model."
    )
